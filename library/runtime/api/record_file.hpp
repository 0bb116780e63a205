// A file of recorded calls, which any number of threads and processes may share.
#pragma once

#include <sys/types.h>

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace tilewright {

std::vector<std::string_view> recorded_columns();

class RecordFile {
 public:
  explicit RecordFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  // Appends the row unless it is there. It reads only what the file has gained since the last time.
  void add(const std::string& row);

 private:
  // Returns what must be written before a new row: the header, or the end of the last line.
  std::string read_new_lines(int descriptor);
  void note_line(std::string line, bool is_first);
  void append(int descriptor, const std::string& text) const;

  [[noreturn]] void refuse(const std::string& cause) const;
  void check(ssize_t result) const;

  std::string path_;
  std::string header_;
  std::mutex mutex_;
  std::unordered_set<std::string> rows_;  // With all of today's columns.
  std::string_view lacking_;              // The columns that the file lacks, each after a comma.
  ino_t inode_ = 0;
  off_t read_to_ = 0;  // The start of a line.
};

}  // namespace tilewright
