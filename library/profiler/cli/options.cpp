#include "cli/options.hpp"

#include <filesystem>
#include <random>
#include <stdexcept>

#include "cli/flags.hpp"
#include "formats/text.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kHelpColumn = 40;
constexpr int kSustainedRounds = 2;  // Each of two sides goes first once.
constexpr int kTuningRounds = 8;
constexpr size_t kMostPlans = 1000;  // For one kernel and one problem.

void refuse_if(bool wrong, const std::string& message) {
  if (wrong) throw std::runtime_error(message);
}

void derive_defaults(const CLI::App& app, Options& options) {
  if (options.draws_shapes() && app.count("--seed") == 0) options.seed = std::random_device()();
  Method& method = options.method;
  if (app.count("--rounds") == 0) {
    if (method.sustain_seconds > 0) method.rounds = kSustainedRounds;
    if (options.tuning_file) method.rounds = kTuningRounds;
  }
  if (!options.baseline.empty() && !options.outputs.append) {
    options.inputs.push_back(options.baseline);
  }

  KernelFilter& filter = options.kernels;
  const bool says_auto =
      std::erase_if(filter.wanted, [](const Pattern& one) { return one.text == "auto"; }) > 0;
  refuse_if(says_auto && filter.wanted.empty() && filter.narrows(),
            "--kernels=auto is the library's own choice, which no other flag of kernels narrows. "
            "To time the kernels that they choose too, write --kernels='auto,*'");
  // These measure the library as its callers meet it. A plain sweep compares kernels.
  const bool as_called = options.has_workload() || options.random_count > 0 ||
                         method.sustain_seconds > 0 || method.elementwise;
  filter.each = filter.narrows() || !(says_auto || as_called);
  filter.automatic = says_auto || !filter.each;
}

// Jobs that only print a list.
void refuse_files_of_listings(const CLI::App& app, const Options& options) {
  if (!options.device_info && options.mode != Mode::kEnumerate) return;
  for (const char* flag :
       {"--output", "--junit-output", "--report", "--baseline", "--save-workspace"}) {
    refuse_if(app.count(flag) > 0,
              fmt::format("{} only prints a list, and has no results for {}",
                          options.device_info ? "--device-info" : "--mode=enumerate", flag));
  }
}

void refuse_conflicts(const Options& options) {
  const Outputs& outputs = options.outputs;
  refuse_if(outputs.append && outputs.csv.empty(), "--append needs --output");
  refuse_if(!options.method.timed && !(options.baseline.empty() && outputs.page.empty()),
            "--profiling-enabled=false leaves no times for --baseline or --report");
  refuse_if(options.run_plain && !(options.method.timed && options.run_ours),
            "--overhead needs our own times, which --profiling-enabled or --providers leaves out");
  refuse_if(!options.checks.enabled && options.checks.save == Save::kIncorrect,
            "--save-workspace=incorrect needs --verification-enabled");
  refuse_if(options.without_c && options.betas != std::vector{Scalar()}, "--C=void needs --beta=0");
  for (const OperandFilters* operand : {&options.a, &options.b, &options.c, &options.d}) {
    refuse_if(options.random_count > 0 && operand->size() > 1,
              "--random takes one value for each of --A, --B, --C and --D");
  }
  size_t plans = 1;
  for (const size_t length :
       {options.splits.size(), options.split_counts.size(), options.rasters.size(),
        options.band_widths.size(), options.tile_widths.size()}) {
    plans *= length;
    refuse_if(plans > kMostPlans,
              fmt::format("--split_k_mode, --split_k_slices, --raster_order, --swizzle_size and "
                          "--tile_width make more than {} plans",
                          kMostPlans));
  }
}

// Neither need exist yet.
bool is_same_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code ignored;  // Whoever opens a file says what is wrong with it.
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  return one == other || fs::equivalent(one, other, ignored) ||
         (!resolved(one).empty() && resolved(one) == resolved(other));
}

void refuse_overwriting(const Options& options) {
  const std::pair<const char*, std::string> written[] = {
      {"--output", options.outputs.csv},
      {"--junit-output", options.outputs.junit},
      {"--report", options.outputs.page},
      {"--tune", options.tuning_file.value_or("")}};
  std::vector<std::string> taken = options.inputs;
  for (const auto& [flag, path] : written) {
    if (path.empty()) continue;
    for (const std::string& other : taken) {
      refuse_if(is_same_file(path, other),
                fmt::format("{} would overwrite {}, which this run also uses", flag, other));
    }
    taken.push_back(path);
    taken.push_back(options.baseline);  // Only --output may add to it.
  }
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains(std::string_view("-_=:,./+"), c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

// CLI11 would follow each flag with all that it excludes, which buries the help.
struct HelpFormatter : CLI::Formatter {
  HelpFormatter() { column_width(kHelpColumn); }
  std::string make_option_opts(const CLI::Option* option) const override {
    return " " + option->get_type_name();
  }
};

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments, std::ostream& out) {
  Options options;
  options.command = "tilewright-profiler";
  CLI::App app(
      "Checks and times tilewright's GEMM kernels beside cuBLASLt.\n"
      "A value follows = or a space. Defaults follow a semicolon.",
      options.command);
  app.set_version_flag("--version", options.command + " " + tw_version());
  app.formatter(std::make_shared<HelpFormatter>());
  add_flags(app, options);
  for (const std::string& argument : arguments) {
    // Such as --output=$UNSET, after which CLI11 would take the next flag for the value.
    refuse_if(argument.starts_with("--") && argument.find('=') == argument.size() - 1,
              argument + " has no value");
    options.command += " " + shell_word(argument);
  }
  try {
    std::vector<std::string> last_first(arguments.rbegin(), arguments.rend());
    app.parse(last_first);
  } catch (const CLI::Success& request) {
    app.exit(request, out);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(std::string(error.what()) + " (--help lists the flags)");
  }
  derive_defaults(app, options);
  refuse_conflicts(options);
  refuse_files_of_listings(app, options);
  refuse_overwriting(options);
  return options;
}

}  // namespace tilewright::profiler
