#include "csv.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "input_file.hpp"
#include "text.hpp"
#include "values.hpp"

namespace tilewright::profiler {
namespace {

std::string in_quotes(const std::string& text) {
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

std::string unquoted(const std::string& field) {
  if (field.find('"') == std::string::npos) return field;
  std::string text;
  for (size_t i = 1; i + 1 < field.size(); i += field[i] == '"' ? 2 : 1) text += field[i];
  if (in_quotes(text) != field) {
    throw std::invalid_argument("quotes must enclose a whole field, and be doubled in it: " +
                                field);
  }
  return trimmed(text);
}

char separator_of(std::string_view header, std::string_view separators) {
  const size_t place = separators.find_first_of(header);
  return separators[place == std::string_view::npos ? 0 : place];
}

Fields split_csv_line(std::string_view line, char separator) {
  Fields fields(1);
  bool is_quoted = false;
  for (const char c : line) {
    if (c == '"') is_quoted = !is_quoted;
    if (c == separator && !is_quoted) {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  if (is_quoted) throw std::invalid_argument("a quote is not closed on this line");
  for (std::string& field : fields) field = unquoted(trimmed(field));
  return fields;
}

bool looks_like_a_formula(const std::string& field) {
  return field.find_first_of("=+-@\t\r") == 0 && !as_real(field);
}

std::string quoted_if_needed(const std::string& field) {
  return field.find_first_of(",\"\r\n") == std::string::npos ? field : in_quotes(field);
}

}  // namespace

int read_csv(std::istream& text, const std::string& file_name, const TakeFields& take_header,
             const TakeFields& take_row, std::string_view separators) {
  size_t width = 0;
  char separator = 0;
  int line_number = 0;
  try {
    for (const std::string& line : lines_of(text)) {
      ++line_number;
      if (width == 0) separator = separator_of(line, separators);
      Fields fields = split_csv_line(line, separator);
      if (std::ranges::all_of(fields, &std::string::empty)) continue;
      while (fields.size() > width && fields.back().empty()) fields.pop_back();
      if (width != 0 && fields.size() != width) {
        throw std::invalid_argument(
            fmt::format("the header has {} fields, but this row has {}", width, fields.size()));
      }
      (width == 0 ? take_header : take_row)(fields);
      width = fields.size();
    }
  } catch (const std::invalid_argument& cause) {
    throw std::runtime_error(fmt::format("{}:{}: {}", file_name, line_number, cause.what()));
  }
  return line_number + 1;
}

std::optional<size_t> find_column(const Fields& header, const std::string& name) {
  auto found = std::ranges::find(header, name);
  if (found == header.end()) found = std::ranges::find(header, lowered(name), lowered);
  if (found == header.end()) return std::nullopt;
  return found - header.begin();
}

std::string csv_line(const Fields& fields) {
  Fields written;
  for (const std::string& field : fields) {
    written.push_back(quoted_if_needed(looks_like_a_formula(field) ? "'" + field : field));
  }
  return fmt::format("{}\n", fmt::join(written, ","));
}

}  // namespace tilewright::profiler
