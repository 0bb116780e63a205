#include "runtime/heuristics/peaks.hpp"

#include <algorithm>

#include "runtime/heuristics/estimate.hpp"

namespace tilewright {
namespace {

// The peaks that NVIDIA gives for an SM, in multiply-adds for each cycle.
struct Peaks {
  int capability;  // And later ones, up to the next row.
  float f32;
  float f64;
  float tensor_f16;  // With f32 accumulators. Other widths of input scale from it.
  float tensor_f64;
};

// Hopper's mma reaches five eighths of the peak, which is for wgmma.
constexpr auto kPeaks = std::to_array<Peaks>({
    {0, 128, 4, 0, 0},
    {60, 64, 32, 0, 0},
    {61, 128, 4, 0, 0},
    {70, 64, 32, 512, 0},
    {75, 64, 2, 256, 0},
    {80, 64, 32, 1024, 64},
    {86, 128, 2, 256, 2},
    {90, 128, 64, 1280, 128},
    {100, 128, 64, 1024, 64},
    {103, 128, 2, 256, 2},
});

// In real multiply-adds.
float peak_of(const tw_kernel& kernel, const Device& device) {
  const Peaks& peaks = *std::find_if(kPeaks.rbegin(), kPeaks.rend(), [&](const Peaks& row) {
    return row.capability <= device.capability;
  });
  const auto [m, n, k] = kernel.instruction;
  const bool is_double = sums_doubles(kernel);
  if (kernel.math == TW_MATH_SIMT) return is_double ? peaks.f64 : peaks.f32 * real(k);
  if (is_double) return std::min(peaks.tensor_f64, real(8 * m));

  // From sm_80, an instruction that takes less than 16 x 32 bytes of A leaves the unit partly idle.
  const int bits = facts_of(kernel.a_type).bits;
  const float used = device.capability < 80 ? 1 : real(m * k * bits) / (16 * 256);
  return peaks.tensor_f16 * 16 / real(bits) * std::clamp(used, 0.25F, 1.0F);
}

}  // namespace

float real_products(const tw_kernel& kernel) {
  return facts_of(kernel.a_type).encoding == TW_COMPLEX ? 4 : 1;
}

float cycles_per_product(const tw_kernel& kernel, const Device& device) {
  return real_products(kernel) / peak_of(kernel, device);
}

float bandwidth_of(const Device& device) {
  constexpr int kUsualForSm = 8;  // A driver that does not know the memory's clock or bus gives 0.
  const double known = device.memory_bytes_per_cycle;
  return known > 0 ? real(known) : real(kUsualForSm * device.sm_count);
}

}  // namespace tilewright
