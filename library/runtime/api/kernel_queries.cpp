// The API's questions about the library and its kernels.
#include <string_view>

#include "runtime/algorithms/planner.hpp"
#include "runtime/algorithms/tiled/can_implement.hpp"
#include "runtime/api/folding.hpp"
#include "runtime/api/sized_struct.hpp"
#include "runtime/problem/roles.hpp"
#include "runtime/problem/validate_epilogue.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/singleton.hpp"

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
  at_api_boundary([&] {
    require(name != nullptr, "name is null");
    found = find_kernel(name);
  });
  return found;
}

const tw_epilogue* tw_epilogue_find(const char* name) {
  const tw_epilogue* found = nullptr;
  at_api_boundary([&] {
    require(name != nullptr, "name is null");
    found = find_epilogue(name, built_kernels());
    if (!found) fail(TW_NO_KERNEL, "this library has no kernel with the epilogue '", name, "'");
  });
  return found;
}

tw_status tw_kernel_check(const tw_kernel* kernel, const tw_gemm_args* args) {
  return at_api_boundary([&] {
    const KernelEntry& entry = validate_kernel("kernel", kernel, built_kernels());
    if (args) {
      const Problem problem = validate(read_sized("args", args), Purpose::kPlanning);
      require_serves(*kernel, problem);
      if (problem.multiplies()) {
        const Device& device = current_device(args->stream);
        plan_with_folding(problem, device, [&](const Problem& form) {
          plan_call(form, {kernel->algorithm, {&entry}}, device);
        });
      }
    }
    require_runs_on(*kernel, current_device());
  });
}

tw_status tw_kernel_serves(const tw_kernel* kernel, const tw_gemm_args* args) {
  return at_api_boundary([&] {
    validate_kernel("kernel", kernel, built_kernels());
    require_serves(*kernel, validate(read_sized("args", args), Purpose::kPlanning));
  });
}

tw_status tw_signature(const tw_gemm_args* args, const char** text) {
  return at_api_boundary([&] {
    const Problem problem = validate(read_sized("args", args), Purpose::kPlanning);
    require(text != nullptr, "text is null");
    thread_local ThreadText kept;
    *text = kept.keep(problem.signature().text());
  });
}

const tw_role* tw_role_at(size_t index) {
  return index < kRoles.size() ? &kRoles.at(index) : nullptr;
}

const char* tw_version() {
  struct Version {
    std::string text = concat(TW_VERSION_MAJOR, '.', TW_VERSION_MINOR, '.', TW_VERSION_PATCH);
  };
  return singleton<Version>().text.c_str();
}
