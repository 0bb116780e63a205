#include "problem/roofline.hpp"

#include <algorithm>

#include "tilewright/util/types.hpp"

namespace tilewright::profiler {
namespace {

// Operations of one SM in one cycle, with its best instruction for each type.
struct Rates {
  int architecture;
  int f64;
  int f32;
  int f16;
  int s8 = 0;
  int s4 = 0;
  int b1 = 0;
  int tf32 = 0;
  int fp8 = 0;
};

constexpr Rates kRates[] = {
    {50, 8, 256, 256},
    {52, 8, 256, 256},
    {60, 64, 128, 256},
    {61, 8, 256, 256, 1024},
    {70, 64, 128, 1024, 512},
    {75, 4, 128, 1024, 2048, 4096, 16384},
    {80, 128, 128, 2048, 4096, 8192, 32768, 1024},
    {86, 4, 256, 1024, 2048, 4096, 16384, 512},
    {89, 4, 256, 1024, 2048, 4096, 16384, 512, 2048},
    {90, 256, 256, 4096, 8192, 8192, 65536, 2048, 8192}};  // Hopper widens s4 to s8.

double rate_of(const Rates& rates, tw_type type, tw_arithmetic arithmetic) {
  if (arithmetic == TW_ARITHMETIC_TF32X3) return std::max<double>(rates.tf32 / 3.0, rates.f32);
  const tw_type_info& info = *tw_type_describe(util::part_of(type));
  if (info.encoding != TW_FLOAT) {
    return info.bits == 8 ? rates.s8 : info.bits == 4 ? rates.s4 : info.bits == 1 ? rates.b1 : 0;
  }
  switch (info.bits) {
    case 64: return rates.f64;
    case 32: return type == TW_TF32 ? rates.tf32 : rates.f32;
    case 16: return rates.f16;
    case 8: return rates.fp8;
    default: return 0;
  }
}

}  // namespace

std::optional<double> Roofline::peak_gflops(tw_type type, tw_arithmetic arithmetic) const {
  const Rates* rates = std::ranges::find(kRates, architecture, &Rates::architecture);
  if (rates == std::end(kRates)) return std::nullopt;
  const double rate = rate_of(*rates, type, arithmetic);
  return rate > 0 ? std::optional(sm_count * clock_ghz * rate) : std::nullopt;
}

std::optional<double> Roofline::least_milliseconds(const Problem& problem) const {
  const std::optional<double> peak = peak_gflops(problem.a_type, problem.arithmetic);
  if (!peak || *peak <= 0 || peak_gb_per_s <= 0) return std::nullopt;
  return std::max(problem.flops() / *peak / 1e6, memory_milliseconds(problem));
}

}  // namespace tilewright::profiler
