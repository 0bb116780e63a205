#include "report/result_files.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include "formats/html_report.hpp"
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
  for (const auto& [column, cell] : named_cells(result, side)) {
    if (cell.empty()) continue;
    xml += fmt::format("      <property name={} value={}/>\n", attribute(column), attribute(cell));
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

ResultFiles::ResultFiles(const Options& options, const std::vector<Problem>& problems)
    : options_(options), columns_(result_columns(options.outputs.tags)) {
  const Outputs& outputs = options.outputs;
  if (!outputs.csv.empty()) {
    csv_.emplace(outputs.csv, columns_, outputs.append, dispensable_columns(options, problems));
  }
  if (!outputs.junit.empty()) junit_.emplace(outputs.junit);
  if (!outputs.page.empty()) {
    require_html_report();
    page_.emplace(outputs.page);
  }
  if (options.checks.save != Save::kNever) {
    const AtomicFile beside_the_saved_matrices(outputs.saved_prefix + ".npy");
  }
}

void ResultFiles::add(const Result& result) {
  if (csv_) csv_->add(rows_of(result));
  if (junit_ || page_) results_.push_back(result);
}

std::vector<std::string> ResultFiles::finish(const std::string& gpu_name,
                                             const Roofline& roofline) const {
  const Outputs& outputs = options_.outputs;
  std::vector<std::string> written;
  if (csv_ && csv_->was_written()) written.push_back(outputs.csv);
  if (junit_) {
    junit_->write(to_junit(results_, outputs.tags));
    written.push_back(outputs.junit);
  }
  if (!page_) return written;

  Table table = {columns_, {}};
  PageFacts facts = {gpu_name, options_.command, roofline.peak_gb_per_s, {}};
  bool has_a_time = false;
  for (const Result& result : results_) {
    std::ranges::copy(rows_of(result), std::back_inserter(table.rows));
    if (std::ranges::none_of(result.sides(), [](auto& side) { return side.milliseconds > 0; }))
      continue;
    has_a_time = true;
    const Problem& problem = result.problem;
    if (const auto peak = roofline.peak_gflops(problem.a_type, problem.arithmetic)) {
      const bool is_tf32x3 = problem.arithmetic == TW_ARITHMETIC_TF32X3;
      facts.peak_gflops[is_tf32x3 ? "tf32x3" : tw_type_name(problem.a_type)] = *peak;
    }
  }
  if (has_a_time) {
    page_->write(html_report(table, facts));
    written.push_back(outputs.page);
  }
  return written;
}

std::vector<Fields> ResultFiles::rows_of(const Result& result) const {
  std::vector<Fields> rows;
  for (const Measurement& side : result.sides()) {
    if (side.disposition != Disposition::kNotSupported || options_.outputs.report_not_run) {
      rows.push_back(result_cells(result, side, options_.outputs.tags));
    }
  }
  return rows;
}

}  // namespace tilewright::profiler
