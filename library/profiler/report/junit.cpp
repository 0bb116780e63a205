#include "report/junit.hpp"

#include <map>

#include "formats/text.hpp"
#include "report/columns.hpp"

namespace tilewright::profiler {
namespace {

// Quoted. XML can hold neither control characters nor broken UTF-8.
std::string attribute(const std::string& text) {
  const std::string spelt = string_literal(text, Escape::kControls);
  std::string xml;
  for (size_t i = 1; i + 1 < spelt.size(); ++i) {
    if (spelt[i] == '\\' && (spelt[i + 1] == '\\' || spelt[i + 1] == '"')) ++i;
    const char c = spelt[i];
    xml +=
        contains(std::string_view("&<>\""), c) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return '"' + xml + '"';
}

// Empty for a test case that passed.
std::string verdict_element(const Measurement& side) {
  if (side.disposition == Disposition::kFailed) return "error";
  if (side.is_bad() || !side.regression.empty()) return "failure";
  return side.disposition <= Disposition::kNotRun ? "skipped" : "";
}

std::string test_case(const Result& result, const Measurement& side, const std::vector<Tag>& tags) {
  std::string name;
  for (const Tag& tag : tags) name += fmt::format("{}:{} ", tag.name, tag.value);
  std::string xml = fmt::format(
      "  <testcase classname={} name={} time=\"{:.9f}\">\n", attribute("gemm." + side.series),
      attribute(name + result.problem.in_words()), side.milliseconds / 1e3);
  xml += "    <properties>\n";
  const Fields cells = result_cells(result, side);
  static const Fields kColumns = result_columns();
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    xml += fmt::format("      <property name={} value={}/>\n", attribute(kColumns[i]),
                       attribute(cells[i]));
  }
  xml += "    </properties>\n";
  if (const std::string element = verdict_element(side); !element.empty()) {
    std::string cause = side.regression.empty() ? side.fault : side.regression;
    if (cause.empty()) cause = disposition_name(side.disposition);
    xml += fmt::format("    <{} message={}/>\n", element, attribute(cause));
  }
  return xml + "  </testcase>\n";
}

}  // namespace

std::string to_junit(const std::vector<Result>& results, const std::vector<Tag>& tags) {
  std::string cases;
  int count = 0;
  std::map<std::string, int> verdicts;
  for (const Result& result : results) {
    for (const Measurement& side : result.sides()) {
      cases += test_case(result, side, tags);
      ++count;
      ++verdicts[verdict_element(side)];
    }
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="tilewright-profiler" tests="{}" failures="{}" errors="{}" skipped="{}">
{}</testsuite>
)",
                     count, verdicts["failure"], verdicts["error"], verdicts["skipped"], cases);
}

}  // namespace tilewright::profiler
