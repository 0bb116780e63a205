// Reads the files that users name.
#pragma once

#include <istream>
#include <string>
#include <vector>

namespace tilewright::profiler {

// All of it. Throws std::system_error, with the path and the cause.
std::string read_file(const std::string& path);

// Each ends in LF, CRLF or CR. Joining files leaves byte-order marks at the start of any line.
std::vector<std::string> lines_of(std::istream& text);

}  // namespace tilewright::profiler
