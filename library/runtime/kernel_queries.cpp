// The API's questions about the library and its kernels.
#include <string_view>

#include "runtime/admit_extras.hpp"
#include "runtime/choose.hpp"
#include "runtime/error.hpp"
#include "runtime/fit.hpp"
#include "runtime/singleton.hpp"
#include "runtime/sized_struct.hpp"

using namespace tilewright;

namespace {

// A name may have been built for several targets.
const tw_kernel* find_kernel(std::string_view name) {
  const Device* device = nullptr;
  try {
    device = &current_device();
  } catch (const Failure&) {
    device = nullptr;  // With no GPU, any target will do.
  }
  const tw_kernel* found = nullptr;
  for (const KernelEntry* entry : built_kernels()) {
    const tw_kernel& kernel = entry->description;
    if (name == kernel.name && (!found || (device && runs_better(kernel, *found, *device)))) {
      found = &kernel;
    }
  }
  if (found) return found;
  fail(TW_NO_KERNEL, "this library has no kernel ", name, "; configure with --kernels ", name);
}

}  // namespace

size_t tw_kernel_count() { return built_kernels().size(); }

const tw_kernel* tw_kernel_at(size_t index) {
  return index < tw_kernel_count() ? &built_kernels()[index]->description : nullptr;
}

const tw_kernel* tw_kernel_find(const char* name) {
  const tw_kernel* found = nullptr;
  at_the_door([&] {
    require(name != nullptr, "name is null");
    found = find_kernel(name);
  });
  return found;
}

const tw_epilogue* tw_epilogue_find(const char* name) {
  const tw_epilogue* found = nullptr;
  at_the_door([&] {
    require(name != nullptr, "name is null");
    found = find_epilogue(name, built_kernels());
    if (!found) fail(TW_NO_KERNEL, "this library has no kernel with the epilogue '", name, "'");
  });
  return found;
}

tw_status tw_kernel_check(const tw_kernel* kernel, const tw_gemm_args* args) {
  return at_the_door([&] {
    const KernelEntry& entry = admit("kernel", kernel, built_kernels());
    if (args) {
      const Problem problem = admit(read_sized("args", args), Purpose::kPlanning);
      require_serves(*kernel, problem);
      if (problem.multiplies()) choose(problem, {&entry}, current_device(args->stream));
    }
    require_runs_on(*kernel, current_device());
  });
}

const char* tw_version() {
  struct Version {
    std::string text = concat(TW_VERSION_MAJOR, '.', TW_VERSION_MINOR, '.', TW_VERSION_PATCH);
  };
  return singleton<Version>().text.c_str();
}
