#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "runtime/api/record.hpp"
#include "runtime/problem/roles.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

// Every file has these. One that lacks later columns takes the rows that leave those empty.
constexpr std::string_view kFirstColumns =
    "m,n,k,type,layout,output,beta,order,batches,lda,ldb,ldd";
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

// Their order is a stored format, so the column of a new role comes last.
std::vector<std::string_view> recorded_columns() {
  std::vector<std::string_view> columns{
      "m",        "n",       "k",          "type",    "layout",  "output",      "beta",
      "order",    "batches", "lda",        "ldb",     "ldd",     "accumulator", "arithmetic",
      "batching", "bias",    "activation", "a_scale", "b_scale", "d_scale",     "amax",
      "scalars",  "gate",    "groups",     "epilogue"};
  for (const Role& role : kRoles) {
    if (std::ranges::find(columns, role.name) == columns.end()) columns.emplace_back(role.name);
  }
  return columns;
}

RecordFile::RecordFile(std::string path) : path_(std::move(path)) {
  for (const std::string_view column : recorded_columns()) header_.append(column) += ',';
  header_.pop_back();
}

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
    return concat(header_, '\n');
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
  if (!line.starts_with(kFirstColumns) || !(header_ + ',').starts_with(line + ',')) {
    refuse(concat("its line 1 is not ", header_));
  }
  lacking_ = std::string_view(header_).substr(line.size());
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
