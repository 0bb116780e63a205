#include "baseline.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "columns.hpp"
#include "input_file.hpp"
#include "text.hpp"
#include "values.hpp"

namespace tilewright::profiler {
namespace {

// Cells are found by name, so that files of other releases and from spreadsheets are read too.
struct NamedRow {
  const Fields& header;
  const Fields& cells;

  [[nodiscard]] std::string at(const char* column, const std::string& otherwise = "") const {
    const std::optional<size_t> index = find_column(header, column);
    return index && !cells[*index].empty() ? cells[*index] : otherwise;
  }

  // The same for the same problem, request and method, however its cells are spelt.
  [[nodiscard]] std::string key() const {
    std::string text = lowered(at("Request", at("Operation")) + ";" + at(kMethodColumn) + ";");
    const auto add_number = [&](const char* column, const char* otherwise) {
      std::string cell = at(column, otherwise);
      if (cell.starts_with('\'')) cell.erase(0, 1);  // -1+2i looks like a formula.
      text += " " + scalar_name(parse_scalar(column, cell));
    };
    for (const char* column : {"m", "n", "k"}) {
      text += fmt::format(" {}", parse_size(column, at(column)));
    }
    for (const char* column : {"alpha", "batch_count"}) add_number(column, "1");
    for (const char* column : {"beta", "lda", "ldb", "ldd"}) add_number(column, "0");
    for (const char* column : {"A", "B", "D"}) {
      const auto [type, order] = parse_operand(column, at(column));
      if (!type || !order) refuse(column, at(column), "TYPE:ORDER");
      text += fmt::format(" {}:{}", tw_type_name(*type), order_name(*order));
    }
    const tw_type input = parse_operand("A", at("A")).type.value_or(TW_F32);
    for (const auto& [column, otherwise] :
         {std::pair("accum", tw_type_name(util::default_accumulator(input))),
          {"arithmetic", "default"},
          {"conjugate", "none"},
          {"batching", "strided"}}) {
      text += " " + lowered(at(column, otherwise));
    }
    Extras extras;
    for (const ExtraField& field : extra_fields()) {
      if (!at(field.name).empty()) field.parse(field.name, at(field.name), extras);
    }
    return text + extras.in_words();
  }

  [[nodiscard]] bool has_our_valid_time() const {
    const std::string disposition = lowered(at("Disposition"));
    return lowered(at("Provider")) != lowered(kPeerProvider) && !at("Runtime").empty() &&
           disposition != disposition_name(Disposition::kIncorrect) &&
           disposition != disposition_name(Disposition::kFailed);
  }
};

void require_result_columns(const Fields& header) {
  for (const char* column : {"Operation", "m", "n", "k", "A", "B", "D", "Runtime"}) {
    if (find_column(header, column)) continue;
    throw std::invalid_argument(fmt::format(
        "the header lacks column '{}'; a baseline is a comma-separated file from --output",
        column));
  }
}

}  // namespace

Baseline::Baseline(const std::string& path, double margin_percent)
    : path_(path), margin_percent_(margin_percent) {
  Fields header;
  const auto take_header = [&](const Fields& fields) {
    require_result_columns(fields);
    header = fields;
  };
  const auto take_row = [&](const Fields& cells) {
    const NamedRow row = {header, cells};
    if (!row.has_our_valid_time()) return;
    const double time = parse_real("Runtime", row.at("Runtime"));
    if (time <= 0) refuse("Runtime", row.at("Runtime"), "above 0");
    // Or else a regression that was appended would pass the next time.
    double& fastest = milliseconds_.try_emplace(row.key(), time).first->second;
    fastest = std::min(fastest, time);
  };
  std::istringstream text(read_file(path));
  read_csv(text, path, take_header, take_row);
  if (milliseconds_.empty()) {
    throw std::runtime_error(path + " holds no time of tilewright's to compare with");
  }
}

void Baseline::judge(Result& result) {
  static const Fields kColumns = result_columns();
  for (Measurement& side : result.ours) {
    const bool refused = side.disposition == Disposition::kNotSupported;
    if (!side.has_valid_time() && !refused) continue;
    const auto found = milliseconds_.find(NamedRow{kColumns, result_cells(result, side)}.key());
    if (found == milliseconds_.end()) {
      unknown_ += refused ? 0 : 1;
      continue;
    }
    const auto& [key, before] = *found;
    met_.insert(key);
    ++compared_;
    const double extra_percent = 100 * (side.milliseconds / before - 1);
    if (refused) {
      side.regression = fmt::format("it took {:.2f} us, and now cannot run", before * 1e3);
    } else if (extra_percent > margin_percent_) {
      side.regression = fmt::format("{:.2f} us is {:.1f}% more than the baseline's {:.2f} us",
                                    side.milliseconds * 1e3, extra_percent, before * 1e3);
    }
    regressions_ += side.regression.empty() ? 0 : 1;
  }
}

std::string Baseline::summary() const {
  return fmt::format(
      "baseline: {} compared, {} worse by over {}%, {} only in this run, {} only in {}", compared_,
      regressions_, margin_percent_, unknown_, milliseconds_.size() - met_.size(), path_);
}

std::vector<std::string> Baseline::failures() const {
  if (regressions_ > 0)
    return {fmt::format("{} from {}", counted(regressions_, "regression"), path_)};
  if (compared_ > 0) return {};
  return {"no row of " + path_ +
          " has the problem, the Request and the Method of a row of this run"};
}

}  // namespace tilewright::profiler
