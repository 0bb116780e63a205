#include "measure/cublas_routines.hpp"

#include <utility>

#include "measure/cublas_arguments.hpp"
#include "measure/cublaslt.hpp"
#include "tilewright/util/graph.hpp"

#ifdef TILEWRIGHT_HAS_CUBLASLT
#include <cublas_v2.h>
#endif

namespace tilewright::profiler {

std::optional<Gemv> as_gemv(const tw_gemm_args& product) {
  const tw_gemm_args args = column_major(product);
  if (args.m != 1 && args.n != 1) return std::nullopt;
  const auto [a, b, c, d] = util::operands_of(args);
  // A row of D is the transpose of op(B) times the row of op(A).
  const tw_op b_transposed = op_that(!transposes(args.op_b), conjugates(args.op_b));
  const Gemv gemv = args.n == 1
                        ? Gemv{a, args.op_a, b, b.layout.offset(1, 0), 1}
                        : Gemv{b, b_transposed, a, a.layout.offset(0, 1), d.layout.offset(0, 1)};
  if (gemv.op == TW_OP_CONJUGATE || gemv.x.conjugated) return std::nullopt;
  return gemv;
}

void keep_faster_peer(std::optional<Measurement>& peer, const Measurement& routine) {
  if (!routine.has_valid_time()) return;
  if (!peer || (!peer->is_bad() && routine.milliseconds < peer->milliseconds)) peer = routine;
}

#ifdef TILEWRIGHT_HAS_CUBLASLT

namespace {

void require_routine(bool applies) {
  if (!applies) throw Error(TW_UNSUPPORTED, "no such routine");
}

int to_int(int64_t size) {
  require_routine(std::in_range<int>(size));
  return static_cast<int>(size);
}

// Becomes the pointer, or the array of pointers, that a typed routine takes.
struct Untyped {
  const void* data;

  template <class Element>
  operator Element*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<Element*>(const_cast<void*>(data));
  }
};

// Each routine queues the column-major product and returns its own name, or throws.
class RoutineCall {
 public:
  RoutineCall(cublasHandle_t handle, const tw_gemm_args& product)
      : handle_(handle),
        args_(column_major(product)),
        operands_(util::operands_of(args_)),
        compute_(compute_of(args_)),
        alpha_(compute_.scalars, args_.alpha),
        beta_(compute_.scalars, args_.beta) {
    require_routine(args_.a.type == args_.b.type && takes_scalar(compute_.scalars, args_.alpha) &&
                    takes_scalar(compute_.scalars, args_.beta));
    const int math = args_.a.type == TW_TF32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
    const int accurate_math = math | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    // Setting the stream forgets the workspace, and without one it would allocate in a capture.
    run("cublasSetStream", cublasSetStream, args_.stream);
    run("cublasSetWorkspace", cublasSetWorkspace, args_.workspace, args_.workspace_bytes);
    run("cublasSetPointerMode", cublasSetPointerMode, CUBLAS_POINTER_MODE_HOST);
    run("cublasSetMathMode", cublasSetMathMode, static_cast<cublasMath_t>(accurate_math));
    run("cublasSetSmCountTarget", cublasSetSmCountTarget, to_int(args_.sm_limit));
  }

  std::string dot() const {
    auto [a, b, c, d] = operands_;
    require_routine(args_.m == 1 && args_.n == 1 && is_single() && is(args_.alpha, 1) &&
                    is(args_.beta, 0) && !(a.conjugated && b.conjugated));
    int a_step = to_int(a.layout.offset(0, 1));
    int b_step = to_int(b.layout.offset(1, 0));
    if (b.conjugated) {  // It can conjugate only the first.
      std::swap(a, b);
      std::swap(a_step, b_step);
    }
    const cudaDataType type = data_type(args_.a.type);
    run("cublasSetPointerMode", cublasSetPointerMode, CUBLAS_POINTER_MODE_DEVICE);
    return run(a.conjugated ? "cublasDotcEx" : "cublasDotEx",
               a.conjugated ? cublasDotcEx : cublasDotEx, to_int(args_.k), a.data, type, a_step,
               b.data, type, b_step, d.data, data_type(args_.d.type), data_type(compute_.scalars));
  }

  std::string gemv() const {
    if (has_types(TW_F32, TW_F32)) {
      return gemv_of("S", cublasSgemv, cublasSgemvStridedBatched, cublasSgemvBatched);
    }
    if (has_types(TW_F64, TW_F64)) {
      return gemv_of("D", cublasDgemv, cublasDgemvStridedBatched, cublasDgemvBatched);
    }
    if (has_types(TW_CF32, TW_CF32)) {
      return gemv_of("C", cublasCgemv, cublasCgemvStridedBatched, cublasCgemvBatched);
    }
    if (has_types(TW_CF64, TW_CF64)) {
      return gemv_of("Z", cublasZgemv, cublasZgemvStridedBatched, cublasZgemvBatched);
    }
    require_routine(compute_.scalars == TW_F32);  // The forms for 16 bits all sum in f32.
    if (has_types(TW_F16, TW_F16)) {
      return gemv_of("HSH", nullptr, cublasHSHgemvStridedBatched, cublasHSHgemvBatched);
    }
    if (has_types(TW_F16, TW_F32)) {
      return gemv_of("HSS", nullptr, cublasHSSgemvStridedBatched, cublasHSSgemvBatched);
    }
    if (has_types(TW_BF16, TW_BF16)) {
      return gemv_of("TST", nullptr, cublasTSTgemvStridedBatched, cublasTSTgemvBatched);
    }
    require_routine(has_types(TW_BF16, TW_F32));
    return gemv_of("TSS", nullptr, cublasTSSgemvStridedBatched, cublasTSSgemvBatched);
  }

  std::string ger() const {
    const auto& [a, b, c, d] = operands_;
    require_routine(args_.k == 1 && is_single() && is(args_.beta, 1) && !a.conjugated);
    const auto update = [this](const char* name, auto routine) {
      const auto& [x, y, unused, matrix] = operands_;
      return run(name, routine, to_int(args_.m), to_int(args_.n), Untyped{alpha_.data()},
                 Untyped{x.data}, to_int(x.layout.offset(1, 0)), Untyped{y.data},
                 to_int(y.layout.offset(0, 1)), Untyped{matrix.data}, ld_of(matrix));
    };
    if (has_types(TW_F32, TW_F32)) return update("cublasSger", cublasSger);
    if (has_types(TW_F64, TW_F64)) return update("cublasDger", cublasDger);
    if (has_types(TW_CF32, TW_CF32)) {
      return b.conjugated ? update("cublasCgerc", cublasCgerc) : update("cublasCgeru", cublasCgeru);
    }
    require_routine(has_types(TW_CF64, TW_CF64));
    return b.conjugated ? update("cublasZgerc", cublasZgerc) : update("cublasZgeru", cublasZgeru);
  }

  std::string batched_gemm() const {
    require_routine(!is_single());
    const auto& [a, b, c, d] = operands_;
    const cublasOperation_t op_a = operation_of(args_.op_a);
    const cublasOperation_t op_b = operation_of(args_.op_b);
    const int m = to_int(args_.m), n = to_int(args_.n), k = to_int(args_.k);
    const int batches = to_int(d.layout.batches);
    const cudaDataType input = data_type(args_.a.type);
    const cudaDataType output = data_type(args_.d.type);
    const char* name = d.indirect ? "cublasGemmBatchedEx" : "cublasGemmStridedBatchedEx";
    check_cublas(d.indirect
                     ? cublasGemmBatchedEx(handle_, op_a, op_b, m, n, k, alpha_.data(),
                                           Untyped{a.data}, input, ld_of(a), Untyped{b.data}, input,
                                           ld_of(b), beta_.data(), Untyped{d.data}, output,
                                           ld_of(d), batches, compute_.sums, CUBLAS_GEMM_DEFAULT)
                     : cublasGemmStridedBatchedEx(
                           handle_, op_a, op_b, m, n, k, alpha_.data(), a.data, input, ld_of(a),
                           a.layout.batch_stride, b.data, input, ld_of(b), b.layout.batch_stride,
                           beta_.data(), d.data, output, ld_of(d), d.layout.batch_stride, batches,
                           compute_.sums, CUBLAS_GEMM_DEFAULT),
                 name);
    return name;
  }

  static bool is(const tw_scalar& scalar, double value) {
    return scalar.real == value && scalar.imag == 0;
  }

 private:
  static int ld_of(const util::MatrixView& matrix) { return to_int(matrix.layout.line_stride()); }

  bool is_single() const { return operands_.d.layout.batches == 1 && !operands_.d.indirect; }

  bool has_types(tw_type input, tw_type output) const {
    return data_type(args_.a.type) == data_type(input) && args_.d.type == output;
  }

  std::string run(const std::string& name, auto routine, auto... arguments) const {
    check_cublas(routine(handle_, arguments...), name.c_str());
    return name;
  }

  // For 16 bits there is no `single` routine, and a batch of one takes its place.
  std::string gemv_of(const char* letters, auto single, auto strided, auto indirect) const {
    const std::optional<Gemv> gemv = as_gemv(args_);
    if (!gemv) throw Error(TW_UNSUPPORTED, "not a matrix times a vector");
    const util::Layout& layout = gemv->matrix.layout;
    const cublasOperation_t op = operation_of(gemv->op);
    const int rows = to_int(layout.line_length()), columns = to_int(layout.line_count());
    const int ld = ld_of(gemv->matrix), batches = to_int(operands_.d.layout.batches);
    const int x_step = to_int(gemv->x_step), y_step = to_int(gemv->y_step);
    const Untyped matrix{gemv->matrix.data}, x{gemv->x.data}, y{args_.d.data};
    const Untyped alpha{alpha_.data()}, beta{beta_.data()};
    const std::string name = fmt::format("cublas{}gemv", letters);
    if constexpr (!std::is_null_pointer_v<decltype(single)>) {
      if (is_single()) {
        return run(name, single, op, rows, columns, alpha, matrix, ld, x, x_step, beta, y, y_step);
      }
    }
    if (operands_.d.indirect) {
      return run(name + "Batched", indirect, op, rows, columns, alpha, matrix, ld, x, x_step, beta,
                 y, y_step, batches);
    }
    return run(name + "StridedBatched", strided, op, rows, columns, alpha, matrix, ld,
               layout.batch_stride, x, x_step, gemv->x.layout.batch_stride, beta, y, y_step,
               operands_.d.layout.batch_stride, batches);
  }

  cublasHandle_t handle_;
  tw_gemm_args args_;
  util::Operands operands_;
  Compute compute_;
  HostScalar alpha_;
  HostScalar beta_;
};

}  // namespace

CublasRoutines::CublasRoutines() {
  cublasHandle_t created = nullptr;
  check_cublas(cublasCreate(&created), "cublasCreate");
  handle_.reset(created, cublasDestroy);
}

std::vector<Candidate> CublasRoutines::tried_candidates(const tw_gemm_args& product) const {
  std::vector<Candidate> candidates;
  if (!missing_form(product).empty()) return candidates;
  for (const auto routine :
       {&RoutineCall::dot, &RoutineCall::gemv, &RoutineCall::ger, &RoutineCall::batched_gemm}) {
    const auto launch = [handle = handle_, routine](const tw_gemm_args& args) {
      return (RoutineCall(handle.get(), args).*routine)();
    };
    try {
      const std::string name = launch(product);
      const util::Graph captured(product.stream, [&] { launch(product); });
      candidates.push_back({name, name, launch, std::nullopt, !RoutineCall::is(product.beta, 0)});
    } catch (const Error&) {
      cudaGetLastError();  // A failed capture must not be blamed on the next launch.
    }
  }
  return candidates;
}

#else

CublasRoutines::CublasRoutines() = default;

std::vector<Candidate> CublasRoutines::tried_candidates(const tw_gemm_args& /*product*/) const {
  return {};
}

#endif

}  // namespace tilewright::profiler
