#include "report/tables.hpp"

#include <algorithm>
#include <tuple>

#include "formats/text.hpp"
#include "measure/cublaslt.hpp"

namespace tilewright::profiler {
namespace {

constexpr std::string_view kLabelHeading = "label";
constexpr size_t kLeastTypeWidth = 8;
constexpr std::string_view kProblemCells = "{:<{}} {:>7} {:>7} {:>7}  {:<{}} {:<6}";
constexpr std::string_view kSpeedCells = "{:>11} {:>8}";
constexpr std::string_view kPlanCells = "{:<9} {}{}";
constexpr std::string_view kFlatLine = "{} {} {} {:>6}  {}";
constexpr std::string_view kRankedLine = "{:>4} {} {:>6} {:>8} {:>6}  {}";

bool has_a_line(const Measurement& side) {
  return side.disposition != Disposition::kNotSupported && side.disposition != Disposition::kFailed;
}

std::string speed_cells(const Problem& problem, const std::optional<Measurement>& side) {
  if (!side || side->milliseconds == 0) return fmt::format(kSpeedCells, "-", "-");
  return fmt::format(kSpeedCells, fmt::format("{:.2f}", side->milliseconds * 1e3),
                     fmt::format("{:.1f}", problem.flops() / side->milliseconds / 1e9));
}

std::string ratio_cell(const Result& result, const Measurement& side) {
  if (side.is_bad()) return "WRONG";
  const std::optional<double> ratio = result.ratio(side);
  return ratio ? fmt::format("{:.3f}", *ratio) : "-";
}

std::string plan_cells(const Measurement& side) {
  const std::string_view algorithm = side.algorithm();
  return fmt::format(kPlanCells, algorithm.empty() ? "-" : algorithm, side.name,
                     side.is_librarys_choice ? " (the library's choice)" : "");
}

// Only where it is not the usual one.
std::string peer_in_words(const Result& result) {
  return result.peer && result.peer->name != kPeerName ? ", beside " + result.peer->name : "";
}

std::string plan_heading() { return fmt::format(kPlanCells, "algorithm", "kernel", ""); }

std::string label_of(const Problem& problem) {
  return trimmed(problem.label + " " + problem.details());
}

// Why sides have no line, each cause once, and then what is wrong with those that have.
void add_notes(const Result& result, const std::string& prefix, Lines& lines) {
  const std::vector<Measurement> sides = result.sides();
  const char* refusal = std::ranges::any_of(sides, has_a_line) ? "left out" : "skipped";
  for (const Measurement& side : sides) {
    if (has_a_line(side)) continue;
    const std::string note =
        fmt::format("{} {}: {}", prefix, side.is_bad() ? "FAILED" : refusal, side.fault);
    if (!contains(lines, note)) lines.push_back(note);
  }
  for (const Measurement& side : sides) {
    if (side.disposition == Disposition::kIncorrect) {
      lines.push_back(fmt::format("  wrong result from {}: {}", side.name, side.fault));
    }
    if (side.disposition == Disposition::kNotVerified && !side.fault.empty()) {
      const std::string note = "  not checked: " + side.fault;
      if (!contains(lines, note)) lines.push_back(note);
    }
    if (side.error) lines.push_back(fmt::format("  error of {}: {:.2e}", side.name, *side.error));
    if (const auto ratio = result.ratio_to_plain(side); ratio && result.plain) {
      lines.push_back(fmt::format(
          "  overhead of {}: {:+.1f}% over {:.2f} us, the plain product by {}", side.series,
          overhead_percent(*ratio), result.plain->milliseconds * 1e3, result.plain->name));
    }
    if (!side.regression.empty()) {
      lines.push_back(fmt::format("  regression of {}: {}", side.series, side.regression));
    }
  }
  if (!result.note.empty() && std::ranges::any_of(sides, has_a_line)) {
    lines.push_back("  " + result.note);
  }
}

}  // namespace

FlatTable::FlatTable(const std::vector<Problem>& problems)
    : label_width_(kLabelHeading.size()), type_width_(kLeastTypeWidth) {
  for (const Problem& problem : problems) {
    label_width_ = std::max(label_width_, label_of(problem).size());
    type_width_ = std::max(type_width_, problem.type_name().size());
  }
}

std::string FlatTable::heading() const {
  return fmt::format(kFlatLine,
                     fmt::format(kProblemCells, kLabelHeading, label_width_, "m", "n", "k", "type",
                                 type_width_, "layout"),
                     fmt::format(kSpeedCells, "our us", "TFLOP/s"),
                     fmt::format(kSpeedCells, "cuBLAS us", "TFLOP/s"), "ratio", plan_heading());
}

std::string FlatTable::problem_cells(const Problem& problem) const {
  return fmt::format(kProblemCells, label_of(problem), label_width_, problem.m, problem.n,
                     problem.k, problem.type_name(), type_width_, problem.layout());
}

std::string FlatTable::line(const Result& result, const Measurement& side) const {
  const Problem& problem = result.problem;
  const bool is_ours = !result.ours.empty();
  return fmt::format(kFlatLine, problem_cells(problem),
                     speed_cells(problem, is_ours ? std::optional(side) : std::nullopt),
                     speed_cells(problem, result.peer), is_ours ? ratio_cell(result, side) : "-",
                     plan_cells(side) + (is_ours ? peer_in_words(result) : ""));
}

Lines FlatTable::lines(const Result& result) const {
  Lines lines;
  for (const Measurement& side : result.leading_sides()) {
    if (has_a_line(side)) lines.push_back(line(result, side));
  }
  add_notes(result, problem_cells(result.problem), lines);
  return lines;
}

Lines ranked_table(const Result& result, const Roofline& roofline) {
  const Problem& problem = result.problem;
  const std::optional<double> least = roofline.least_milliseconds(problem);
  Lines lines = {fmt::format("Problem {}: {}", result.number, problem.in_words())};
  if (least) {
    lines.back() +=
        roofline.is_bound_by_memory(problem) ? ", bound by memory" : ", bound by arithmetic";
  }

  std::vector<Measurement> sides = result.sides();
  std::erase_if(sides, [](const Measurement& side) { return !has_a_line(side); });
  std::ranges::stable_sort(sides, {}, [](const Measurement& side) {
    return std::tuple(!side.has_valid_time(), side.milliseconds);
  });
  if (!sides.empty()) {
    lines.push_back(fmt::format(kRankedLine, "rank", fmt::format(kSpeedCells, "us", "TFLOP/s"),
                                "TB/s", "roofline", "ratio", plan_heading()));
  }
  int rank = 0;
  for (const Measurement& side : sides) {
    const bool valid = side.has_valid_time();
    lines.push_back(
        fmt::format(kRankedLine, valid ? fmt::to_string(++rank) : "-", speed_cells(problem, side),
                    valid ? fmt::format("{:.2f}", problem.bytes() / side.milliseconds / 1e9) : "-",
                    valid && least ? fmt::format("{:.0f}%", 100 * *least / side.milliseconds) : "-",
                    ratio_cell(result, side), plan_cells(side)));
  }
  add_notes(result, " ", lines);
  return lines;
}

}  // namespace tilewright::profiler
