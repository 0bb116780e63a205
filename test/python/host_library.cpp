// Stands in for libtilewright.so where there is no GPU: it multiplies matrices of f32 on the host,
// so that the Python package's sizes, strides and pointers are put to the test.
#include <algorithm>
#include <cstring>

#include "tilewright/tilewright.h"

namespace {

constexpr size_t kScratchBytes = 1001;
constexpr tw_declared_input kInputs[] = {{"rows", TW_PER_ROW}, {"columns", TW_PER_COLUMN}};
constexpr tw_epilogue kFormula = {
    sizeof(tw_epilogue), "sides", "acc * rows + columns", "", kInputs, 2};
int64_t launches = 0;

struct Element {
  const tw_gemm_args& args;
  int64_t batch;
  int64_t row;
  int64_t column;

  [[nodiscard]] float* in(const tw_const_matrix& matrix, tw_op op, int64_t i, int64_t j) const {
    const bool by_rows = (args.order == TW_ROW_MAJOR) != (op == TW_OP_T);
    const int64_t place = by_rows ? i * matrix.ld + j : j * matrix.ld + i;
    return static_cast<float*>(const_cast<void*>(matrix.data)) + batch * matrix.batch_stride +
           place;
  }

  [[nodiscard]] float of(tw_values values, float otherwise,
                         const void* other_data = nullptr) const {
    if (values.span == TW_SPAN_DEFAULT) return otherwise;
    const int64_t place = values.span == TW_PER_ROW      ? row
                          : values.span == TW_PER_COLUMN ? column
                                                         : 0;
    const auto* data = static_cast<const float*>(other_data ? other_data : values.data);
    return data[batch * values.batch_stride + place];
  }

  [[nodiscard]] static float of(tw_scalar scalar, float otherwise) {
    if (scalar.device) return *static_cast<const float*>(scalar.device);
    return scalar.source == TW_SCALAR_VALUE ? static_cast<float>(scalar.real) : otherwise;
  }

  [[nodiscard]] float product(const void* weights, const void* scale, const void* bias) const {
    tw_const_matrix b = args.b;
    b.data = weights;
    float sum = 0;
    for (int64_t k = 0; k < args.k; ++k) {
      sum += *in(args.a, args.op_a, row, k) * *in(b, args.op_b, k, column);
    }
    sum *= of(args.alpha, 1) * of(args.a_scale, 1) * of(args.b_scale, 1, scale);
    if (const float beta = of(args.beta, 0); beta != 0)
      sum += beta * *in(args.c, TW_OP_N, row, column);
    return sum + of(args.bias, 0, bias);
  }

  [[nodiscard]] float activated(float x) const {
    if (args.activation == TW_CLAMP) return std::clamp(x, args.clamp_low, args.clamp_high);
    return args.activation == TW_RELU ? std::max(x, 0.0F) : x;
  }

  void write() const {
    float x = product(args.b.data, nullptr, nullptr);
    x = args.gate.weights ? x * activated(product(args.gate.data, args.gate.scale, args.gate.bias))
                          : activated(x);
    if (args.epilogue) x = x * of(args.inputs[0].values, 1) + of(args.inputs[1].values, 0);
    if (args.amax) *args.amax = std::max({*args.amax, x, -x});
    const tw_const_matrix d{args.d.data, args.d.type, args.d.ld, args.d.batch_stride};
    *in(d, TW_OP_N, row, column) = x * of(args.d_scale, 1);
  }
};

}  // namespace

tw_status tw_gemm(const tw_gemm_args* args) {
  if (args->a_scale.span == TW_PER_COLUMN || args->b_scale.span == TW_PER_ROW)
    return TW_INVALID_ARGUMENT;
  if (args->a.type != TW_F32) return TW_NO_KERNEL;
  if (args->k >= 1000) {  // A long k takes scratch memory, as a split would.
    void* scratch = args->allocator.allocate(args->allocator.context, kScratchBytes);
    if (!scratch) return TW_OUT_OF_MEMORY;
    std::memset(scratch, 0, kScratchBytes);
  }
  ++launches;
  const int32_t* ends = args->groups.ends;
  const int64_t batches = ends ? args->groups.count : std::max<int64_t>(args->batch_count, 1);
  for (int64_t batch = 0; batch < batches; ++batch) {
    for (int64_t row = ends && batch ? ends[batch - 1] : 0; row < (ends ? ends[batch] : args->m);
         ++row) {
      for (int64_t column = 0; column < args->n; ++column)
        Element{*args, batch, row, column}.write();
    }
  }
  return TW_SUCCESS;
}

const tw_epilogue* tw_epilogue_find(const char*) { return &kFormula; }
size_t tw_kernel_count() { return 0; }
const tw_kernel* tw_kernel_at(size_t) { return nullptr; }
const char* tw_last_error() { return "this library has no such kernel"; }
const char* tw_status_name(tw_status) { return "TW_NO_KERNEL"; }

extern "C" TW_API int64_t launch_count() { return launches; }
