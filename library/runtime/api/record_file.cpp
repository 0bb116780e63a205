#include "runtime/api/record_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

constexpr std::string_view kHeader =
    "m,n,k,type,layout,output,beta,order,batches,lda,ldb,ldd,accumulator,arithmetic,batching,"
    "bias,activation,a_scale,b_scale,d_scale,amax,scalars,gate,groups,epilogue";
// Earlier headers end before these. Such a file takes the rows that leave the rest empty.
constexpr std::string_view kLaterColumns[] = {",accumulator", ",bias"};
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string empty_cells(std::string_view columns) {
  std::string commas(std::ranges::count(columns, ','), ',');
  return commas;
}

void unlock_and_close(const int* descriptor) {
  flock(*descriptor, LOCK_UN);
  close(*descriptor);
}

}  // namespace

void RecordFile::add(const std::string& row) {
  const std::scoped_lock lock(mutex_);
  if (rows_.contains(row)) return;

  // It is opened for each new row, because a forked child would share a kept descriptor's lock.
  const int descriptor = open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  check(descriptor);
  const std::unique_ptr<const int, decltype(&unlock_and_close)> opened(&descriptor,
                                                                       unlock_and_close);
  check(TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)));
  const std::string before = read_new_lines(descriptor);
  if (rows_.contains(row)) return;

  const std::string left_out = empty_cells(lacking_);
  if (!row.ends_with(left_out)) {
    refuse(concat("it lacks the columns ", lacking_.substr(1), "; record in a new file"));
  }
  append(descriptor, before + row.substr(0, row.size() - left_out.size()) + '\n');
  rows_.insert(row);
}

std::string RecordFile::read_new_lines(int descriptor) {
  struct stat status{};
  check(fstat(descriptor, &status));
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  if (status.st_ino != inode_ || status.st_size < read_to_) read_to_ = 0;  // It was replaced.
  inode_ = status.st_ino;
  std::string text(status.st_size - read_to_, '\0');
  check(TEMP_FAILURE_RETRY(pread(descriptor, text.data(), text.size(), read_to_)));
  if (read_to_ == 0 && (text.empty() || text == kByteOrderMark)) {
    lacking_ = "";
    return concat(kHeader, '\n');
  }

  for (std::string_view rest = text; !rest.empty();) {
    const size_t end = rest.find('\n');
    note_line(std::string(rest.substr(0, end)), read_to_ == 0);
    if (end == std::string_view::npos) return "\n";
    rest.remove_prefix(end + 1);
    read_to_ += static_cast<off_t>(end + 1);
  }
  return "";
}

void RecordFile::note_line(std::string line, bool is_first) {
  std::erase(line, '\r');
  if (!is_first) {
    rows_.insert(line + empty_cells(lacking_));
    return;
  }
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  const auto ends_before = [&](std::string_view column) {
    return line == kHeader.substr(0, kHeader.find(column));
  };
  if (line != kHeader && std::ranges::none_of(kLaterColumns, ends_before)) {
    refuse(concat("its line 1 is not ", kHeader));
  }
  lacking_ = kHeader.substr(line.size());
}

void RecordFile::append(int descriptor, const std::string& text) const {
  const off_t old_length = lseek(descriptor, 0, SEEK_END);
  check(old_length);
  const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, text.data(), text.size()));
  check(written);
  if (written == std::ssize(text)) return;
  check(ftruncate(descriptor, old_length));  // Half a row might pass for another problem.
  refuse("there is no room for a whole row");
}

void RecordFile::refuse(const std::string& cause) const {
  fail(TW_INVALID_ARGUMENT,
       "the product was queued, but cannot be added to TILEWRIGHT_RECORD=", path_, ": ", cause);
}

void RecordFile::check(ssize_t result) const {
  if (result < 0) refuse(std::generic_category().message(errno));
}

}  // namespace tilewright
