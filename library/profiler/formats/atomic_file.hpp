// A file that is replaced, or added to, whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tilewright::profiler {

// All throw std::runtime_error, with the path and the cause.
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
