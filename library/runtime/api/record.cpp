#include "runtime/api/record.hpp"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "runtime/api/record_file.hpp"
#include "runtime/problem/validate_epilogue.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

// SPAN[:TYPE]. Only a bias's type is spelt out if it is f32, as its default depends on D's.
std::string values_cell(const tw_values& values, bool with_f32) {
  if (!exists(values)) return "";
  const char* span = tw_span_name(span_of(values));
  const tw_type type = type_of(values);
  return type == TW_F32 && !with_f32 ? span : concat(span, ':', tw_type_name(type));
}

std::string scale_cell(const tw_values& scale) {
  if (scale.span == TW_PER_128X128) return "block";
  if (scale.span == TW_PER_1X128) return scale.k_stride > 1 ? "block" : "block:k";
  return values_cell(scale, /*with_f32=*/false);
}

// The cells from `bias` on. The sizes of groups are on the device, so only their count is known.
std::string extras_of(const tw_gemm_args& args, const Problem& problem) {
  const bool on_device = problem.alpha_on_device || problem.beta_on_device;
  return concat(values_cell(args.bias, /*with_f32=*/true), ',',
                args.activation == TW_ACTIVATION_NONE ? "" : tw_activation_name(args.activation),
                ',', scale_cell(args.a_scale), ',', scale_cell(args.b_scale), ',',
                scale_cell(args.d_scale), ',', args.amax ? "true" : "", ',',
                on_device ? "device" : "", ',', problem.gated() ? "true" : "", ',',
                problem.grouped ? std::to_string(args.groups.count) : "", ',',
                args.epilogue ? args.epilogue : "");
}

// Absolute, because the program may change its directory later. Empty if nothing is recorded.
std::string path_from_environment() {
  const char* path = secure_getenv("TILEWRIGHT_RECORD");
  if (path == nullptr || *path == '\0') return "";
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute;
}

}  // namespace

// Only whether C is read affects speed, and a beta that drifts would otherwise fill the file.
std::string row_of(const tw_gemm_args& args, const Problem& problem) {
  const Problem own = problem.flipped ? flip(problem) : problem;
  const auto letter = [&](const Matrix& operand) {
    const bool transposed = operand.row_major != own.d.row_major;
    return (operand.conjugated ? "rc" : "nt")[transposed ? 1 : 0];
  };
  const auto ld = [](const Matrix& matrix) {
    const bool padded = matrix.bytes(matrix.ld) > matrix.bytes(matrix.line_length());
    return padded ? std::to_string(matrix.ld) : "";
  };
  const bool usual_sums = own.accumulator == facts_of(own.a.type).accumulator;
  std::string type = tw_type_name(own.a.type);
  if (own.b.type != own.a.type) type.append("x").append(tw_type_name(own.b.type));
  return concat(args.m, ',', args.n, ',', args.k, ',', type, ',', letter(own.a), letter(own.b), ',',
                tw_type_name(own.d.type), ',', own.beta != 0 ? 1 : 0, ',',
                args.order == TW_ROW_MAJOR ? "row" : "column", ',', own.batches(), ',', ld(own.a),
                ',', ld(own.b), ',', ld(own.d), ',',
                usual_sums ? "" : tw_type_name(own.accumulator), ',',
                own.arithmetic == TW_ARITHMETIC_DEFAULT ? "" : tw_arithmetic_name(own.arithmetic),
                ',', own.d.indirect ? "pointers" : "", ',', extras_of(args, problem));
}

void record(const tw_gemm_args& args, const Problem& problem) {
  struct Recording {
    RecordFile file{path_from_environment()};
  };
  RecordFile& file = singleton<Recording>().file;
  if (!file.path().empty()) file.add(row_of(args, problem));
}

}  // namespace tilewright
