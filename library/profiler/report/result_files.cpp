#include "report/result_files.hpp"

#include <algorithm>
#include <iterator>

#include "formats/html_report.hpp"
#include "report/columns.hpp"
#include "report/junit.hpp"

namespace tilewright::profiler {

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
