#include "runtime/api/record.hpp"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <system_error>

#include "runtime/problem/roles.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

// SPAN[:TYPE]. The type f32 is spelt out only where it is not the default.
std::string cell_of(const Role& role, const tw_values& values) {
  if (!exists(values)) return "";
  if (role.effect == TW_RECEIVES) return "true";
  if (values.span == TW_PER_128X128) return "block";
  if (values.span == TW_PER_1X128) return values.k_stride > 1 ? "block" : "block:k";
  const char* span = tw_span_name(span_of(values));
  const tw_type type = type_of(values);
  return type == TW_F32 && role.effect == TW_MULTIPLIES ? span
                                                        : concat(span, ':', tw_type_name(type));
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
  const bool usual_accumulator = own.accumulator == facts_of(own.a.type).accumulator;
  std::string type = tw_type_name(own.a.type);
  if (own.b.type != own.a.type) type.append("x").append(tw_type_name(own.b.type));
  std::map<std::string_view, std::string> cells{
      {"m", std::to_string(own.m())},
      {"n", std::to_string(own.n())},
      {"k", std::to_string(args.k)},
      {"type", type},
      {"layout", {letter(own.a), letter(own.b)}},
      {"output", tw_type_name(own.d.type)},
      {"beta", own.beta != 0 ? "1" : "0"},
      {"order", args.order == TW_ROW_MAJOR ? "row" : "column"},
      {"batches", std::to_string(own.batches())},
      {"lda", ld(own.a)},
      {"ldb", ld(own.b)},
      {"ldd", ld(own.d)},
      {"accumulator", usual_accumulator ? "" : tw_type_name(own.accumulator)},
      {"arithmetic",
       own.arithmetic == TW_ARITHMETIC_DEFAULT ? "" : tw_arithmetic_name(own.arithmetic)},
      {"batching", own.d.indirect ? "pointers" : ""},
      {"activation",
       args.activation == TW_ACTIVATION_NONE ? "" : tw_activation_name(args.activation)},
      {"scalars", own.alpha_on_device || own.beta_on_device ? "device" : ""},
      {"gate", own.gated() ? "true" : ""},
      // The sizes of groups are on the device, so only their count is known.
      {"groups", own.grouped ? std::to_string(args.groups.count) : ""},
      {"epilogue", args.epilogue ? args.epilogue : ""}};
  for (const Role& role : kRoles) cells[role.name] = cell_of(role, role.values_in(args));
  std::string row;
  for (const std::string_view column : recorded_columns()) row += cells[column] + ',';
  row.pop_back();
  return row;
}

void record(const tw_gemm_args& args, const Problem& problem) {
  struct Recording {
    RecordFile file{path_from_environment()};
  };
  RecordFile& file = singleton<Recording>().file;
  if (!file.path().empty()) file.add(row_of(args, problem));
}

}  // namespace tilewright
