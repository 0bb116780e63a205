/** @file
 * A thin C++17 wrapper of the C API: element types are deduced, and failures are thrown.
 */
#pragma once

#include <complex>
#include <stdexcept>
#include <string>
#include <vector>

#include "tilewright/tilewright.h"

// CUDA's own names, declared so that this header needs none of CUDA's.
struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)
struct __nv_fp8_e4m3;  // NOLINT(bugprone-reserved-identifier)
struct __nv_fp8_e5m2;  // NOLINT(bugprone-reserved-identifier)
struct float2;         // NOLINT(readability-identifier-naming)
struct double2;        // NOLINT(readability-identifier-naming)

/** Marks inline functions that call the C API. Each shared object keeps its own copy, and so calls
 * the build of the library that it was linked with.
 */
#define TW_LOCAL __attribute__((visibility("hidden")))

namespace tilewright {

/** A failed call, with the library's message. */
class Error : public std::runtime_error {
 public:
  /** An error with this status and message. */
  Error(tw_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  /** The status that the C API returned. */
  [[nodiscard]] tw_status status() const { return status_; }

 private:
  tw_status status_;
};

/** Throws an Error unless a call of the C API succeeded. */
TW_LOCAL inline void check(tw_status status) {
  if (status != TW_SUCCESS) throw Error(status, tw_last_error());
}

/** @{ */
/** The element type that a pointer points to. For tf32, s4, u4 and b1, set `type` yourself. */
constexpr tw_type type_of(const double*) { return TW_F64; }
constexpr tw_type type_of(const float*) { return TW_F32; }
constexpr tw_type type_of(const __half*) { return TW_F16; }
constexpr tw_type type_of(const __nv_bfloat16*) { return TW_BF16; }
constexpr tw_type type_of(const __nv_fp8_e4m3*) { return TW_E4M3; }
constexpr tw_type type_of(const __nv_fp8_e5m2*) { return TW_E5M2; }
constexpr tw_type type_of(const int32_t*) { return TW_S32; }
constexpr tw_type type_of(const int8_t*) { return TW_S8; }
constexpr tw_type type_of(const uint8_t*) { return TW_U8; }
constexpr tw_type type_of(const float2*) { return TW_CF32; }
constexpr tw_type type_of(const double2*) { return TW_CF64; }
constexpr tw_type type_of(const std::complex<float>*) { return TW_CF32; }
constexpr tw_type type_of(const std::complex<double>*) { return TW_CF64; }
/** @} */

/** Describes A, B or C. A leading dimension of 0 means packed. */
template <class T>
tw_const_matrix input(const T* data, int64_t ld = 0, int64_t batch_stride = 0) {
  return {data, type_of(data), ld, batch_stride};
}

/** Describes D. A leading dimension of 0 means packed. */
template <class T>
tw_matrix output(T* data, int64_t ld = 0, int64_t batch_stride = 0) {
  return {data, type_of(data), ld, batch_stride};
}

/** Describes A, B or C under TW_BATCH_POINTERS, by an array of pointers on the device. */
template <class T>
tw_const_matrix inputs(const T* const* pointers, int64_t ld = 0) {
  return {pointers, type_of(static_cast<const T*>(nullptr)), ld, 0};
}

/** Describes D under TW_BATCH_POINTERS. The array itself is only read. */
template <class T>
tw_matrix outputs(T* const* pointers, int64_t ld = 0) {
  return {const_cast<T**>(pointers), type_of(static_cast<T*>(nullptr)), ld, 0};
}

/** Describes a scale, a bias or a named input. */
template <class T>
tw_values values(const T* data, tw_span span = TW_SPAN_DEFAULT, int64_t batch_stride = 0) {
  return {data, type_of(data), span, batch_stride, 0, 0};
}

/** A tw_plan that knows its size. Whatever stays zero is chosen for you. */
struct Plan : tw_plan {
  /** A plan that names this kernel, or none. */
  explicit Plan(const tw_kernel* named = nullptr) : tw_plan{} {
    size = sizeof(tw_plan);
    kernel = named;
  }
};

/** A tw_gemm_args that knows its size. Set any further field directly. */
struct Gemm : tw_gemm_args {
  /** A product with every field at its default. */
  Gemm() : tw_gemm_args{} { size = sizeof(tw_gemm_args); }

  /** `result = left * right`, of m x n x k, packed and column-major. */
  template <class A, class B, class D>
  Gemm(int64_t rows, int64_t columns, int64_t depth, const A* left, const B* right, D* result)
      : Gemm() {
    m = rows;
    n = columns;
    k = depth;
    a = input(left);
    b = input(right);
    d = output(result);
  }

  /** The plan that run() would use; launches nothing. */
  [[nodiscard]] TW_LOCAL Plan select(const Plan& wanted = Plan()) const {
    Plan chosen;
    check(tw_select(this, &wanted, &chosen));
    return chosen;
  }

  /** What select() would choose, and why. */
  [[nodiscard]] TW_LOCAL std::string explain(const Plan& wanted = Plan()) const {
    const char* text = nullptr;
    check(tw_explain(this, &wanted, &text));
    return text;
  }

  /** Queues the product on `stream`. */
  TW_LOCAL void run(const Plan& plan = Plan()) const { check(tw_launch(this, &plan)); }
};

/** Every kernel of the library, in order of name. */
TW_LOCAL inline std::vector<const tw_kernel*> kernels() {
  std::vector<const tw_kernel*> all(tw_kernel_count());
  for (size_t i = 0; i < all.size(); ++i) all[i] = tw_kernel_at(i);
  return all;
}

/** The kernel of this name; throws if it was not built. */
TW_LOCAL inline const tw_kernel* kernel(const std::string& name) {
  const tw_kernel* found = tw_kernel_find(name.c_str());
  if (found == nullptr) check(TW_NO_KERNEL);
  return found;
}

}  // namespace tilewright
