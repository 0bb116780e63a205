// Takes one problem after another from its plans to its results.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "measure/cublas_routines.hpp"
#include "measure/cublaslt.hpp"
#include "measure/result.hpp"
#include "operands/gpu.hpp"

namespace tilewright::profiler {

class Runner {
 public:
  using Deliver = std::function<void(Result)>;

  // Throws if the GPU cannot be used, or the flags need a cuBLASLt that the build lacks. A dry run
  // goes on without a GPU, but cannot then say which plans serve.
  Runner(const Kernels& kernels, const Options& options);

  // Delivers at least one result, even if nothing can run. Returns whether the GPU still works.
  [[nodiscard]] bool run(int number, const Problem& problem, const Deliver& deliver) const;

  [[nodiscard]] std::string gpu_name() const { return info_ ? info_->properties.name : "no GPU"; }
  [[nodiscard]] Roofline roofline() const { return info_ ? info_->roofline : Roofline(); }

  // The time that each problem will take with all its plans, in an arbitrary unit.
  [[nodiscard]] std::vector<double> efforts(const std::vector<Problem>& problems) const;

 private:
  [[nodiscard]] size_t count_sides(const Problem& problem) const;
  [[nodiscard]] Result dry_run(Result result, const std::vector<Plan>& plans) const;
  void run_on_gpu(const Gpu& gpu, const Result& blank, const std::vector<Plan>& plans,
                  const Checks& checks, const Deliver& deliver) const;

  const Kernels& kernels_;
  const Options& options_;
  std::optional<GpuInfo> info_;
  std::optional<Gpu> gpu_;  // Not in a dry run.
  std::optional<CublasLt> cublaslt_;
  std::optional<CublasRoutines> routines_;
};

}  // namespace tilewright::profiler
