// Flag parsers. Each stores a flag's value in a variable, which must outlive the parsing.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/text.hpp"
#include "problem/values.hpp"

namespace tilewright::profiler {

using Text = const std::string&;
using Parser = std::function<void(Text flag, Text text)>;

// A list with commas, which replaces the default.
template <class Value>
Parser list_of(std::vector<Value>& values, Value (*parse)(std::string_view, Text)) {
  return [&values, parse](Text flag, Text text) {
    values.clear();
    for (Text item : split_at(",", text)) values.push_back(parse(flag, item));
  };
}

template <class Integer>
Parser integer_list(int64_t least, std::vector<Integer>& values) {
  return [least, &values](Text flag, Text text) {
    const std::vector<int64_t> parsed = parse_integers(flag, text, least);
    values.assign(parsed.begin(), parsed.end());
  };
}

template <class Integer>
Parser integer_in(int64_t least, int64_t most, Integer& value) {
  return [=, &value](Text flag, Text text) { value = parse_integer(flag, text, least, most); };
}

template <class Real>
Parser not_negative(Real& value) {
  return [&value](Text flag, Text text) {
    value = parse_real(flag, text);
    if (value < 0) refuse(flag, text, "at least 0");
  };
}

template <class Enum>
Parser one_of(const std::vector<Choice>& choices, Enum& value) {
  return
      [choices, &value](Text flag, Text text) { value = parse_choice<Enum>(flag, text, choices); };
}

// Sets the switches that the list names, or with * all of them, and clears the others.
inline Parser some_of(const std::vector<Choice>& choices, const std::vector<bool*>& switches) {
  return [=](Text flag, Text text) {
    for (bool* one : switches) *one = text == "*";
    if (text == "*") return;
    for (Text item : split_at(",", text)) *switches.at(find_choice(flag, item, choices)) = true;
  };
}

inline Parser path_into(std::string& path) {
  return [&path](Text flag, Text text) {
    if (text.empty()) refuse(flag, text, "the name of a file");
    path = text;
  };
}

}  // namespace tilewright::profiler
