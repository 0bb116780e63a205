#include "cli/options.hpp"

#include <filesystem>
#include <random>
#include <stdexcept>

#include "formats/text.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kSustainedRounds = 2;  // Each of two sides goes first once.
constexpr int kTuningRounds = 8;
constexpr size_t kMostPlans = 1000;  // For one kernel and one problem.

void refuse_if(bool wrong, const std::string& message) {
  if (wrong) throw std::runtime_error(message);
}

void derive_defaults(const std::set<std::string>& given, Options& options) {
  if (options.draws_shapes() && !given.contains("--seed")) options.seed = std::random_device()();
  Method& method = options.method;
  if (!given.contains("--rounds")) {
    if (method.sustain_seconds > 0) method.rounds = kSustainedRounds;
    if (!options.tuning_file.empty()) method.rounds = kTuningRounds;
  }
  if (method.timed_launches == 0) method.timed_launches.reset();  // To CUTLASS, 0 is no count.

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
void refuse_files_of_listings(const std::set<std::string>& given, const Options& options) {
  if (!options.device_info && options.mode != Mode::kEnumerate) return;
  for (const char* flag :
       {"--output", "--junit-output", "--report", "--baseline", "--save-workspace"}) {
    refuse_if(given.contains(flag),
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
  const std::pair<const char*, std::string> written[] = {{"--output", options.outputs.csv},
                                                         {"--junit-output", options.outputs.junit},
                                                         {"--report", options.outputs.page},
                                                         {"--tune", options.tuning_file}};
  std::vector<std::string> taken = options.workloads;
  taken.insert(taken.end(), options.kernel_files.begin(), options.kernel_files.end());
  if (!options.outputs.append) taken.push_back(options.baseline);
  for (const auto& [flag, path] : written) {
    if (path.empty()) continue;
    for (const std::string& other : taken) {
      refuse_if(!other.empty() && is_same_file(path, other),
                fmt::format("{} would overwrite {}, which this run also uses", flag, other));
    }
    taken.push_back(path);
    taken.push_back(options.baseline);  // Only --output may add to it.
  }
}

}  // namespace

void complete(Options& options, const std::set<std::string>& given) {
  derive_defaults(given, options);
  refuse_conflicts(options);
  refuse_files_of_listings(given, options);
  refuse_overwriting(options);
}

}  // namespace tilewright::profiler
