// TILEWRIGHT_RECORD=FILE writes a program's distinct calls as a workload for the profiler.
#pragma once

#include <sys/types.h>

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "runtime/problem/problem.hpp"

namespace tilewright {

// Adds the call to the file unless it is there, or the variable was unset at the first call. The
// problem must multiply something. Fails with TW_INVALID_ARGUMENT if the file cannot be written.
void record(const tw_gemm_args& args, const Problem& problem);

// The call's line in that file. Its sizes are the problem's, because a tuning file is searched for
// the problem that runs, whose batches may have been folded.
std::string row_of(const tw_gemm_args& args, const Problem& problem);

std::vector<std::string_view> recorded_columns();

// Any number of threads and processes may share one.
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
