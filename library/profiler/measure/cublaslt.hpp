// The peer of every product, unless a routine of cublas_routines.hpp is faster.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "measure/result.hpp"

struct cublasLtContext;

namespace tilewright::profiler {

constexpr const char* kPeerName = "cuBLASLt";

// What its interface lacks for this call, to follow "cuBLASLt has no"; empty if nothing. Its
// heuristic decides the rest. The call must spell out the span and the type of each of its tensors.
std::string missing_form(const tw_gemm_args& args);

class CublasLt {
 public:
  // For the current GPU.
  CublasLt();

  [[nodiscard]] static bool is_built();

  // "beside cuBLASLt 13.1.0", or that the profiler was built without it.
  [[nodiscard]] static std::string description();

  enum class Trial { kNone, kLaunch };  // It refuses some products only once they are launched.

  // Its first heuristic choice for products like this one, with C laid out as D; nothing if it has
  // none.
  [[nodiscard]] std::optional<Candidate> candidate(const tw_gemm_args& like,
                                                   Trial trial = Trial::kNone) const;

 private:
  std::shared_ptr<cublasLtContext> handle_;
};

}  // namespace tilewright::profiler
