#include "options.hpp"

#include "flags.hpp"
#include "option_rules.hpp"
#include "takes.hpp"
#include "text.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kMostRounds = 10000;
constexpr int kLongestWaitSeconds = 3600;

constexpr const char* kSweepGroup = "Problems (the sweep is the product of the lists)";
constexpr const char* kCallGroup = "Other problems, and their data";
constexpr const char* kExtraGroup =
    "Epilogues, scales, gates and groups (lists, for workloads too; none)";
constexpr const char* kPlanGroup = "Plans (each kernel runs with the product of the lists)";
constexpr const char* kKernelGroup = "Kernels";
constexpr const char* kTimingGroup = "Timing";
constexpr const char* kCheckGroup = "Checking";
constexpr const char* kOutputGroup = "Output";

// "x.gemm", whether `path` is x, x.csv or x.gemm.csv.
std::string stem_of(Text flag, std::string path, const std::vector<std::string_view>& endings) {
  if (path.empty() || path.ends_with('/')) refuse(flag, path, "the name of a file");
  for (const std::string_view ending : endings) {
    if (path.ends_with(ending)) path.resize(path.size() - ending.size());
  }
  return path + ".gemm";
}

Tag parse_tag(std::string_view flag, Text text) {
  const size_t colon = text.find(':');
  if (colon == 0 || colon == std::string::npos || text.find_first_of("\r\n") != std::string::npos) {
    refuse(flag, text, "NAME:VALUE, on one line");
  }
  return {trimmed(text.substr(0, colon)), trimmed(text.substr(colon + 1))};
}

void add_sweep_flags(Flags& flags, Options& options) {
  flags.start_group(kSweepGroup);
  flags.add_list("--m", "N|START:END[:STEP]", "Rows of D; 4096", integers_from(1, options.m));
  flags.add_list("--n", "N", "Columns of D; 4096", integers_from(1, options.n));
  flags.add_list("--k", "N", "Length of the sums; 4096", integers_from(1, options.k));
  flags.add_list("--batch_count,--batch-count", "N", "Products in a batch; 1",
                 integers_from(1, options.batch_counts));
  flags.add_list("--batching", "KIND", "strided, or arrays of pointers; strided",
                 list_of(options.batchings, parse_batching));
  flags.add_list("--alpha", "X", "Scales the product, and may be complex: 1-2i; 1",
                 list_of(options.alphas, parse_scalar));
  flags.add_list("--beta", "X", "Scales C, which is apart from D; 0",
                 list_of(options.betas, parse_scalar));
  const std::string operand = "TYPE[:ORDER]";
  flags.add_list("--A", operand, "Such as bf16:row or *:column; all that the kernels have",
                 list_of(options.a, parse_operand));
  flags.add_list("--B", operand, "Likewise", list_of(options.b, parse_operand));
  flags.add_list("--C", operand, "It has D's type and order, or is void",
                 [&](Text flag, Text text) {
                   options.without_c = is_void_operand(flag, text);
                   if (!options.without_c) list_of(options.c, parse_operand)(flag, text);
                 });
  flags.add_list("--D", operand, "Column-major unless this or --C says row",
                 list_of(options.d, parse_operand));
  flags.add_list("--conjugate", "WHICH", "Of complex operands: none, a, b or both; none",
                 list_of(options.conjugations, parse_conjugation));
}

void add_call_flags(Flags& flags, Options& options) {
  flags.start_group(kCallGroup);
  flags.add_paths("--workload", "CSV files with the columns m,n,k,type,layout",
                  [&](Text, Text path) {
                    options.workloads.push_back(path);
                    options.inputs.push_back(path);
                  });
  flags.add_value("--random", "N", "This many random shapes; 16-bit unless --A says",
                  integer_in(1, kMostProblems, options.random_count));
  flags.add_list("--arithmetic", "NAME",
                 "default, fastacc or blockscale (fp8), tf32x3 (f32) or and (b1),\neach for the "
                 "types that have it; the kernels' own",
                 list_of(options.arithmetics, parse_arithmetic));
  flags.add_value(
      "--dist", "NAME[,KEY:X...]",
      "uniform,min:-4,max:4,scale:0 or gaussian,mean:0,stddev:4,scale:0\n"
      "or sequential,start:0,delta:1,scale:-1 or identity, where scale\n"
      "is the binary places kept (-1: all); gaussian,stddev:1,scale:-1\n"
      "for floats, and the whole range for integers",
      [&](Text flag, Text text) { options.distribution = parse_distribution(flag, text); });
  flags.add_value("--seed", "N", "Of the data and of random shapes; 0, or new with --random",
                  integer_in(0, UINT32_MAX, options.seed));
  flags.add_value(
      "--constant", "a|b|both", "Declare operands constant, as weights are",
      one_of({{{"a"}, TW_CONSTANT_A}, {{"b"}, TW_CONSTANT_B}, {{"both"}, TW_CONSTANT_BOTH}},
             options.constant));
  flags.add_switch("--batch-invariant", "Ask for the same bits whatever the number of tokens",
                   options.batch_invariant);
  flags.add_value("--sm-count", "N", "The most SMs that a call may use; 0: all",
                  integer_in(0, INT32_MAX, options.sm_limit));
  flags.add_value("--operation", "gemm", "The only one", only({{"gemm"}, 0}));
  flags.add_value("--gemm_kind", "universal", "The only one", only({{"universal", "gemm"}, 0}));
}

void add_extra_flags(Flags& flags, Options& options) {
  flags.start_group(kExtraGroup);
  for (const ExtraField& field : extra_fields()) {
    const Flags::Take take = [&options, &field](Text flag, Text text) {
      const bool stands_alone = text.empty() && field.syntax == nullptr;
      options.extras.push_back({&field, split_at(",", stands_alone ? "true" : text)});
      Extras tried;
      for (Text item : options.extras.back().texts) field.parse(flag, item, tried);
    };
    const std::string name = std::string("--") + field.name;
    if (field.syntax != nullptr) {
      flags.add_list(name, field.syntax, field.help, take);
    } else {
      flags.add_value(name, "[BOOL,...]", field.help, take)->expected(0, 1);
    }
  }
}

void add_kernel_flags(Flags& flags, Options& options) {
  KernelFilter& filter = options.kernels;
  const auto want = [&filter](const std::vector<Pattern>& patterns) {
    filter.wanted.insert(filter.wanted.end(), patterns.begin(), patterns.end());
  };
  flags.start_group(kKernelGroup);
  flags.add_list("--kernels", "GLOB",
                 "Whole names; auto is the library's own choice. By default\n"
                 "all, but auto with --workload, --random, --sustain or\n--elementwise",
                 [want](Text flag, Text text) { want(patterns_of_flag(flag, text)); });
  flags.add_paths("--kernels-file", "More patterns; # starts a comment",
                  [want, &options](Text, Text path) {
                    want(patterns_of_file(path));
                    options.inputs.push_back(path);
                  });
  flags.add_list("--ignore-kernels", "GLOB", "Leave these out", [&filter](Text flag, Text text) {
    filter.ignored = patterns_of_flag(flag, text);
  });
  for (const KernelProperty& property : kernel_properties()) {
    std::string names = std::string("--") + property.name;
    if (property.other_flag != nullptr) names.append(",").append(property.other_flag);
    flags.add_list(names, property.kind == KernelProperty::Kind::kNumber ? "N" : "NAME",
                   property.help, [&filter, &property](Text flag, Text text) {
                     filter.properties.emplace_back(&property, property.parse(flag, text));
                   });
  }
}

void add_plan_flags(Flags& flags, Options& options) {
  flags.start_group(kPlanGroup);
  flags.add_list("--split_k_mode,--split-k-mode", "MODE",
                 "auto, none, serial, parallel, stream or cluster",
                 list_of(options.splits, parse_split));
  flags.add_list("--split_k_slices,--split-k-slices", "N", "Parts of k; 0: automatic",
                 integers_from(0, options.split_counts));
  flags.add_list("--raster_order,--raster-order", "ORDER",
                 "heuristic, along_m or along_n (H, M, N)", list_of(options.rasters, parse_raster));
  flags.add_list("--swizzle_size,--swizzle-size", "N", "Clusters across a band; 0: automatic",
                 integers_from(0, options.band_widths));
  flags.add_list("--tile_width", "N", "Narrows the tile at run time; 0: automatic",
                 integers_from(0, options.tile_widths));
}

void add_timing_flags(Flags& flags, Options& options) {
  Method& method = options.method;
  flags.start_group(kTimingGroup);
  flags.add_list("--providers", "NAME", "Who runs: tilewright (or cutlass), cublas; both",
                 some_of({{{"tilewright", "cutlass"}, 0}, {{"cublas", "cublaslt"}, 1}},
                         {&options.run_ours, &options.run_peer}));
  flags.add_switch("--overhead", "Time our plain product too, and give what the extras cost",
                   options.run_plain);
  flags.add_switch("--profiling-enabled", "If false, each side runs once, untimed", method.timed);
  flags.add_value("--warmup-iterations", "N", "Untimed launches of each side, at least",
                  integer_in(0, INT32_MAX, method.warm_up_launches));
  flags.add_value("--profiling-iterations", "N", "Timed launches of each side, at least",
                  [&method](Text flag, Text text) {
                    const int64_t count = parse_integer(flag, text, 0);
                    if (count > 0) method.timed_launches = count;  // To CUTLASS, 0 is no count.
                  });
  flags.add_value("--sleep-duration", "MS", "Rest before each problem is timed; 0",
                  integer_in(0, 1000 * kLongestWaitSeconds, method.sleep_milliseconds));
  flags.add_switch("--elementwise", "Put a small ordinary kernel after every call, and time both",
                   method.elementwise);
  flags.add_value("--sustain", "SECONDS", "Make each turn last this long",
                  [&method](Text flag, Text text) {
                    method.sustain_seconds = parse_real(flag, text);
                    if (method.sustain_seconds > 0 && method.sustain_seconds <= kLongestWaitSeconds)
                      return;
                    refuse(flag, text, fmt::format("above 0 and at most {}", kLongestWaitSeconds));
                  });
}

void add_check_flags(Flags& flags, Checks& checks) {
  flags.start_group(kCheckGroup);
  flags.add_switch("--verification-enabled", "Check every result; true", checks.enabled);
  flags.add_list("--verification-providers", "NAME",
                 "References: device (the default), host, cublas",
                 some_of({{{"device", "reference_device"}, 0},
                          {{"host", "reference_host"}, 1},
                          {{"cublas", "cublaslt"}, 2}},
                         {&checks.against_device, &checks.against_host, &checks.against_cublas}));
  flags.add_value("--epsilon", "X", "Relative error allowed, in place of the bound on rounding",
                  not_negative(checks.epsilon));
  flags.add_value("--nonzero-floor", "X", "The magnitude that stands in for smaller ones",
                  not_negative(checks.nonzero_floor));
  flags.add_switch("--errors", "Give each side's relative error too", checks.measures_errors);
  flags.add_value("--save-workspace", "WHEN",
                  "Write the matrices as .npy: never, incorrect, always",
                  one_of({{{"never"}, static_cast<int>(Save::kNever)},
                          {{"incorrect"}, static_cast<int>(Save::kIncorrect)},
                          {{"always"}, static_cast<int>(Save::kAlways)}},
                         checks.save));
}

void add_output_flags(Flags& flags, Options& options) {
  Outputs& outputs = options.outputs;
  flags.start_group(kOutputGroup);
  flags.add_value("--output", "NAME", "Write NAME.gemm.csv", [&outputs](Text flag, Text text) {
    outputs.saved_prefix = stem_of(flag, text, {".csv", ".gemm"});
    outputs.csv = outputs.saved_prefix + ".csv";
  });
  flags.add_switch("--append", "Add to that file instead of replacing it", outputs.append);
  flags.add_list("--tags", "NAME:VALUE", "Leading columns, the same on every row",
                 list_of(outputs.tags, parse_tag));
  flags.add_switch("--report-not-run", "Give what could not run a row too", outputs.report_not_run);
  flags.add_value("--junit-output", "NAME", "Write NAME.gemm.junit.xml",
                  [&outputs](Text flag, Text text) {
                    outputs.junit = stem_of(flag, text, {".xml", ".junit", ".gemm"}) + ".junit.xml";
                  });
  flags.add_value("--report", "FILE", "Write an HTML page with charts", path_into(outputs.page));
  CLI::Option* baseline =
      flags.add_value("--baseline", "FILE", "Fail if slower than in this earlier --output",
                      path_into(options.baseline));
  flags
      .add_value("--margin", "PERCENT", "The extra time that --baseline allows; 5",
                 not_negative(options.margin_percent))
      ->needs(baseline);
  flags.add_switch("--sort-results-flops-per-sec", "List the results again, fastest first",
                   outputs.sort_by_speed);
  flags.add_switch("--sort-results-flops-per-byte,--sort-results",
                   "Likewise, by rising arithmetic intensity", outputs.sort_by_intensity);
  flags.add_switch("--verbose", "If false, print only errors; true", outputs.verbose);
}

void add_job_flags(Flags& flags, Options& options) {
  flags.start_group("Running");
  flags.add_value("--mode", "MODE", "profile, dry_run (launch nothing) or enumerate (the kernels)",
                  one_of({{{"profile"}, static_cast<int>(Mode::kProfile)},
                          {{"dry_run", "dry"}, static_cast<int>(Mode::kDryRun)},
                          {{"enumerate"}, static_cast<int>(Mode::kEnumerate)}},
                         options.mode));
  flags.add_value("--device,--devices", "N", "Index of the GPU; 0",
                  [&options](Text flag, Text text) {
                    if (contains(text, ','))
                      refuse(flag, text, "one GPU, as no product is spread over several");
                    integer_in(0, INT32_MAX, options.device)(flag, text);
                  });
  flags.add_switch("--error-on-no-match,--error-if-nothing-is-profiled",
                   "Fail if any problem is skipped", options.every_problem_must_run);
  flags.add_switch("--device-info", "Describe the GPUs", options.device_info);
  flags.add_value("--rounds", "N", "Timed turns of each side; 21, 2 with --sustain, 8 with --tune",
                  integer_in(1, kMostRounds, options.method.rounds));
  flags.add_switch("--host-time", "Time the host's side of calls, and the first result",
                   options.host_time);
  flags.add_value("--tune", "FILE", "Search for the best plans, for configure.py --tuned",
                  [&options](Text, Text path) { options.tuning_file = path; });
}

void add_exclusions(Flags& flags) {
  flags.exclude("--workload", {kSweepGroup, "--random"});
  flags.exclude("--random", {"--m", "--n", "--k"});
  flags.exclude("--sustain", {"--warmup-iterations", "--profiling-iterations"});
  for (const char* job : {"--tune", "--host-time"}) {
    flags.exclude(job, {kPlanGroup, kTimingGroup, kCheckGroup, kOutputGroup, "--mode",
                        "--error-on-no-match"});
  }
  flags.exclude("--host-time", {kKernelGroup, "--rounds", "--tune"});
  flags.exclude("--tune", {"--batch-invariant", "--sm-count", "--cluster_m", "--cluster_n"});
}

std::string shell_word(Text word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains(std::string_view("-_=:,./+"), c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out) {
  Options options;
  options.command = "tilewright-profiler";
  Flags flags(
      "Checks and times tilewright's GEMM kernels beside cuBLASLt.\n"
      "A value follows = or a space. Defaults follow a semicolon.",
      options.command, tw_version());
  add_job_flags(flags, options);
  add_sweep_flags(flags, options);
  add_call_flags(flags, options);
  add_extra_flags(flags, options);
  add_kernel_flags(flags, options);
  add_plan_flags(flags, options);
  add_timing_flags(flags, options);
  add_check_flags(flags, options.checks);
  add_output_flags(flags, options);
  add_exclusions(flags);
  if (!flags.parse(arguments, out)) return std::nullopt;

  apply_rules(flags, options);
  for (Text argument : arguments) options.command += " " + shell_word(argument);
  return options;
}

}  // namespace tilewright::profiler
