#include "formats/input_file.hpp"

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "formats/text.hpp"

namespace tilewright::profiler {

std::string read_file(const std::string& path, size_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::string block(size_t{1} << 16, '\0'); file;) {
    file.read(block.data(), std::ssize(block));
    text.append(block, 0, file.gcount());
    if (text.size() <= most_bytes) continue;
    throw std::runtime_error(
        fmt::format("{} is too long: the limit is {} MB", path, most_bytes / 1'000'000));
  }
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), path);
  if (text.find('\0') != std::string::npos) {  // UTF-16 has one in every ASCII character.
    throw std::runtime_error(path +
                             " is not UTF-8 text: it is UTF-16, or binary. Save it as UTF-8");
  }
  return text;
}

std::optional<std::string> next_line(std::istream& text) {
  if (text.peek() == EOF) return std::nullopt;
  std::string line;
  char c = 0;
  while (text.get(c) && c != '\n' && c != '\r') line += c;
  if (c == '\r' && text.peek() == '\n') text.ignore();
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  return line;
}

}  // namespace tilewright::profiler
