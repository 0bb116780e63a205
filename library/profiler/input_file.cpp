#include "input_file.hpp"

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "text.hpp"

namespace tilewright::profiler {

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::string line; std::getline(file, line);) text += file.eof() ? line : line + '\n';
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), path);
  return text;
}

std::vector<std::string> lines_of(std::istream& text) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    std::istringstream parts(line.ends_with('\r') ? line : line + '\r');
    for (std::string part; std::getline(parts, part, '\r');) lines.push_back(part);
  }
  return lines;
}

}  // namespace tilewright::profiler
