#include "runtime/record.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "runtime/error.hpp"
#include "runtime/once.hpp"

namespace tilewright {
namespace {

constexpr std::string_view kHeader = "m,n,k,type,layout,output,beta,order,batches,lda,ldb,ldd";
// A file that was begun without these takes the rows that leave them empty.
constexpr std::string_view kLaterColumns = ",accumulator,arithmetic,batching";
constexpr std::string_view kLaterDefaults = ",,,";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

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
                ',', own.d.indirect ? "pointers" : "");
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

    const std::string header = concat(kHeader, kLaterColumns);
    std::string addition;
    if (!text.ends_with('\n')) addition = text.empty() ? header + '\n' : "\n";
    text += addition;
    if (text.starts_with(concat(kHeader, '\n'))) {
      if (!row.ends_with(kLaterDefaults)) {
        refuse(concat("it lacks the columns ", kLaterColumns.substr(1), "; record in a new file"));
      }
      row.resize(row.size() - kLaterDefaults.size());
    } else if (!text.starts_with(header + '\n')) {
      refuse("its line 1 is not " + header);
    }
    if (text.find('\n' + row + '\n') == std::string::npos) append(addition + row + '\n', length);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(TW_INVALID_ARGUMENT,
         "the product was queued, but cannot be added to TILEWRIGHT_RECORD=", path_, ": ", cause);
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
