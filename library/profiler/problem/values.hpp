// The syntax of values, in flags and in files. Letter case never matters. Each parser throws
// std::invalid_argument, which names `what`, the text and what is allowed.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tilewright/tilewright.h"
#include "tilewright/util/fill.hpp"

namespace tilewright::profiler {

constexpr size_t kMostProblems = 100000;  // In a run, and so the most values in a list.

constexpr std::string_view kOpLetters = "ntcr";  // Of a layout, in the order of tw_op.

// Which operands are conjugated.
enum class Conjugation { kNone, kA, kB, kBoth };

constexpr bool conjugates_a(Conjugation which) {
  return which == Conjugation::kA || which == Conjugation::kBoth;
}
constexpr bool conjugates_b(Conjugation which) {
  return which == Conjugation::kB || which == Conjugation::kBoth;
}

// What --A, --B, --C or --D asks for. Whatever it leaves out may be anything.
struct OperandFilter {
  std::optional<tw_type> type;
  std::optional<tw_order> order;  // Of the matrix as it is multiplied, so after any transposition.
};

struct Choice {
  Choice(std::string spellings, auto meaning)
      : names(std::move(spellings)), value(static_cast<int>(meaning)) {}

  std::string names;  // With spaces between them. Messages offer the first.
  int value;
};

std::optional<double> as_real(const std::string& text);  // Nothing unless it is a finite number.

double parse_real(std::string_view what, const std::string& text);
// A real number, or a complex one such as 1-2i or 0.5i.
std::complex<double> parse_scalar(std::string_view what, const std::string& text);
int64_t parse_integer(std::string_view what, const std::string& text, int64_t least,
                      int64_t most = INT32_MAX);

// A cell above 0, which a spreadsheet may have saved as 6144.0.
int64_t parse_size(std::string_view column, const std::string& cell);

// A comma list of numbers and of inclusive ranges, start:end[:step].
std::vector<int64_t> parse_integers(std::string_view what, const std::string& text, int64_t least);

int find_choice(std::string_view what, const std::string& text, const std::vector<Choice>& choices);
template <class Value>
Value parse_choice(std::string_view what, const std::string& text,
                   const std::vector<Choice>& choices) {
  return static_cast<Value>(find_choice(what, text, choices));
}
bool parse_bool(std::string_view what, const std::string& text);
tw_type parse_type(std::string_view what, const std::string& text);
tw_arithmetic parse_arithmetic(std::string_view what, const std::string& text);
tw_activation parse_activation(std::string_view what, const std::string& text);
tw_batching parse_batching(std::string_view what, const std::string& text);
Conjugation parse_conjugation(std::string_view what, const std::string& text);
tw_order parse_order(std::string_view what, const std::string& text);
tw_raster parse_raster(std::string_view what, const std::string& text);
tw_split parse_split(std::string_view what, const std::string& text);

// TYPE[:ORDER], where either may be *.
OperandFilter parse_operand(std::string_view what, const std::string& text);

// A name and its parameters, such as "uniform,min:0,max:3".
util::Distribution parse_distribution(std::string_view what, const std::string& text);

// Of one that parse_distribution() gave, with every parameter and with spaces for commas.
std::string distribution_name(const util::Distribution& distribution);

std::string scalar_name(std::complex<double> scalar);
const char* order_name(tw_order order);
const char* raster_name(tw_raster raster);

}  // namespace tilewright::profiler
