// Reads and writes the files that users name.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace tilewright::profiler {

// All of a text file or a pipe. Throws std::runtime_error, with the path and the cause, if it
// cannot be read, is longer than `most_bytes` or is UTF-16.
std::string read_file(const std::string& path, size_t most_bytes);

// A file that is replaced, or added to, whole or not at all. All throw std::runtime_error, with the
// path and the cause.
class AtomicFile {
 public:
  // Makes sure now that the file can be written, and leaves it as it is.
  explicit AtomicFile(std::string path);

  void write(std::string_view text) const;
  void append(std::string_view text) const;

 private:
  std::string path_;
  std::filesystem::path target_;  // Where links lead.
};

}  // namespace tilewright::profiler
