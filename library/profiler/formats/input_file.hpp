// Reads the files that users name.
#pragma once

#include <cstddef>
#include <istream>
#include <optional>
#include <string>

namespace tilewright::profiler {

// All of a text file or a pipe. Throws std::runtime_error, with the path and the cause, if it
// cannot be read, is longer than `most_bytes` or is UTF-16.
std::string read_file(const std::string& path, size_t most_bytes);

// Lines end in LF, CRLF or CR. Joining files leaves byte-order marks at the start of any line.
std::optional<std::string> next_line(std::istream& text);

}  // namespace tilewright::profiler
