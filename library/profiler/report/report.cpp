#include "report/report.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "formats/text.hpp"

namespace tilewright::profiler {

Report::Report(std::ostream& out, std::string title, const std::vector<Problem>& problems,
               std::optional<Roofline> roofline, Sorting sorting)
    : out_(out),
      title_(std::move(title)),
      flat_table_(problems),
      roofline_(roofline),
      sorting_(sorting) {
  print_line(out_, title_);
  if (!roofline_) print_line(out_, "\n" + flat_table_.heading());
}

void Report::add(const Result& result) {
  if (roofline_) print_line(out_, "");
  for (const std::string& line :
       roofline_ ? ranked_table(result, *roofline_) : flat_table_.lines(result)) {
    print_line(out_, line);
  }

  for (const Measurement& side : result.leading_sides()) {
    if (!side.has_valid_time() || !(sorting_.by_speed || sorting_.by_intensity)) continue;
    const double flops = result.problem.flops();
    timed_rows_.push_back({flops / side.milliseconds, flops / result.problem.bytes(),
                           flat_table_.line(result, side)});
  }
  for (const Measurement& side : result.ours) {
    if (const auto ratio = result.ratio(side)) summary_.add(side.series, result.problem, *ratio);
    if (const auto ratio = result.ratio_to_plain(side)) {
      overheads_.add("overhead of " + side.series, result.problem, *ratio);
    }
    if (const auto ratio = result.error_ratio(side)) {
      errors_.add("cuBLAS's error / that of " + side.series, result.problem, *ratio);
    }
  }
  for (const Measurement& side : result.sides()) {
    Disposition& gravest = problems_[result.number];
    gravest = std::max(gravest, side.disposition);
    std::string& first = side.is_bad() ? first_fault_ : refusals_[result.number];
    if (first.empty() && !side.fault.empty()) {
      // An error stops all sides, and names the one that caused it.
      const bool is_own = side.disposition == Disposition::kIncorrect;
      first = fmt::format("{}{}: {}", result.problem.in_words(), is_own ? ", " + side.name : "",
                          side.fault);
    }
  }
}

void Report::print_sorted_rows() const {
  if (timed_rows_.empty()) return;
  std::vector<TimedRow> rows = timed_rows_;
  if (sorting_.by_intensity) std::ranges::stable_sort(rows, {}, &TimedRow::intensity);
  if (sorting_.by_speed) std::ranges::stable_sort(rows, std::greater(), &TimedRow::speed);
  print_line(out_, sorting_.by_speed ? "\nFastest first:" : "\nBy rising flops per byte:");
  print_line(out_, flat_table_.heading());
  for (const TimedRow& row : rows) print_line(out_, row.line);
}

void Report::print_summary() const {
  print_sorted_rows();
  std::string counts =
      fmt::format("problems: {} passed, {} failed, {} skipped", count(Disposition::kPassed),
                  count(Disposition::kIncorrect) + count(Disposition::kFailed),
                  count(Disposition::kNotSupported));
  if (const size_t some = count(Disposition::kNotVerified))
    counts += fmt::format(", {} not checked", some);
  if (const size_t some = count(Disposition::kNotRun))
    counts += fmt::format(", {} to be run", some);
  print_line(out_, "\n" + title_);
  print_line(out_, counts);
  for (const std::string& line : summary_.lines()) print_line(out_, line);
  for (const std::string& line : overheads_.lines()) print_line(out_, line);
  for (const std::string& line : errors_.lines()) print_line(out_, line);
}

Lines Report::failures(bool every_problem_must_run) const {
  if (const size_t failed = count(Disposition::kIncorrect) + count(Disposition::kFailed)) {
    return {fmt::format("{} failed. The first is {}", counted(failed, "problem"), first_fault_)};
  }
  if (problems_.empty()) return {"nothing ran"};
  const size_t skipped = count(Disposition::kNotSupported);
  for (const auto& [number, disposition] : problems_) {
    if (disposition != Disposition::kNotSupported) continue;
    const std::string& first = refusals_.at(number);
    if (skipped == problems_.size()) return {"nothing ran. The first problem is " + first};
    if (!every_problem_must_run) break;
    return {fmt::format("{} could not run. The first is {}", counted(skipped, "problem"), first)};
  }
  return {};
}

size_t Report::count(Disposition disposition) const {
  return std::ranges::count_if(problems_, [&](auto& one) { return one.second == disposition; });
}

}  // namespace tilewright::profiler
