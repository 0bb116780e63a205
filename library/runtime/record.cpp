#include "runtime/record.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "runtime/admit_extras.hpp"
#include "runtime/error.hpp"
#include "runtime/once.hpp"

namespace tilewright {
namespace {

constexpr std::string_view kHeader =
    "m,n,k,type,layout,output,beta,order,batches,lda,ldb,ldd,accumulator,arithmetic,batching,"
    "bias,activation,a_scale,b_scale,d_scale,amax,scalars,gate,groups,epilogue";
// Earlier headers end before these. Such a file takes the rows that leave the rest empty.
constexpr std::string_view kLaterColumns[] = {",accumulator", ",bias"};
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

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

// It is opened for each new row, because a forked child would share a kept descriptor's lock.
class RecordFile {
 public:
  explicit RecordFile(const char* path)
      : path_(path), descriptor_(open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    check(descriptor_);
  }
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile() {
    flock(descriptor_, LOCK_UN);
    close(descriptor_);
  }

  void add(std::string row) const {
    check(TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX)));
    std::string text = contents();
    const auto length = static_cast<off_t>(text.size());
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    std::erase(text, '\r');

    std::string addition;
    if (!text.ends_with('\n')) addition = text.empty() ? concat(kHeader, '\n') : "\n";
    text += addition;
    const std::string_view lacking = columns_lacking(text.substr(0, text.find('\n')));
    const std::string empty_cells(std::ranges::count(lacking, ','), ',');
    if (!row.ends_with(empty_cells)) {
      refuse(concat("it lacks the columns ", lacking.substr(1), "; record in a new file"));
    }
    row.resize(row.size() - empty_cells.size());
    if (text.find('\n' + row + '\n') == std::string::npos) append(addition + row + '\n', length);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(TW_INVALID_ARGUMENT,
         "the product was queued, but cannot be added to TILEWRIGHT_RECORD=", path_, ": ", cause);
  }

  // Each after a comma.
  [[nodiscard]] std::string_view columns_lacking(const std::string& header) const {
    if (header == kHeader) return "";
    for (const std::string_view later : kLaterColumns) {
      if (header == kHeader.substr(0, kHeader.find(later))) return kHeader.substr(header.size());
    }
    refuse(concat("its line 1 is not ", kHeader));
  }

  void check(ssize_t result) const {
    if (result < 0) refuse(std::generic_category().message(errno));
  }

  [[nodiscard]] std::string contents() const {
    struct stat status{};
    check(fstat(descriptor_, &status));
    if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
    std::string text(status.st_size, '\0');
    check(TEMP_FAILURE_RETRY(pread(descriptor_, text.data(), text.size(), 0)));
    return text;
  }

  void append(const std::string& text, off_t old_length) const {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor_, text.data(), text.size()));
    check(written);
    if (written == std::ssize(text)) return;
    check(ftruncate(descriptor_, old_length));  // Half a row might pass for another problem.
    refuse("there is no room for a whole row");
  }

  const char* path_;
  int descriptor_;
};

// Absolute, because the program may change its directory later. Empty if nothing is recorded.
std::string path_from_environment() {
  const char* path = secure_getenv("TILEWRIGHT_RECORD");
  if (path == nullptr || *path == '\0') return "";
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute;
}

struct Recording {
  std::string path = path_from_environment();
  OncePer<std::string, bool> rows;
};

}  // namespace

void record_in(const char* path, const tw_gemm_args& args, const Problem& problem) {
  RecordFile(path).add(row_of(args, problem));
}

void record(const tw_gemm_args& args, const Problem& problem) {
  static auto& recording = *new Recording;
  if (recording.path.empty()) return;
  recording.rows.get(row_of(args, problem), [&] {
    record_in(recording.path.c_str(), args, problem);
    return true;
  });
}

}  // namespace tilewright
