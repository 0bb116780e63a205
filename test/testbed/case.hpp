// One product to test, whatever the kernel's types and layout.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tilewright/util/matrix.hpp"

namespace tilewright::test {

enum class Pitch {
  kPacked,   // No padding, and no gap between batches.
  kAligned,  // Padded, by at least one element, to a multiple of 16 bytes.
  kOdd       // Padded to an odd number of elements, or of bytes if elements share them.
};

// How a matrix lies in memory. Distances are in elements, or in bytes if elements share them.
struct Storage {
  Pitch pitch = Pitch::kAligned;
  int64_t ld = 0;           // Overrides the pitch.
  int64_t offset = 0;       // From an aligned address to the first element.
  int64_t gap = 0;          // Added to the batch stride.
  bool shared = false;      // A batch stride of 0.
  bool turned = false;      // For A and B: transposed, against the kernel's layout.
                            // For block scales: along the tokens or features, not along k.
  bool conjugated = false;  // For A and B.
  int64_t padding = 0;      // Added to a pitch that is not packed.
};

constexpr Storage kPacked{.pitch = Pitch::kPacked};
constexpr Storage kAligned{.pitch = Pitch::kAligned};
constexpr Storage kOdd{.pitch = Pitch::kOdd};

// Integer types take their whole range, and are compared exactly, unless the data are kOnes.
enum class Data {
  kIntegers,  // Small enough for every sum to be exact; alpha and beta must keep it so.
  kWide,      // The same, but with every bit that tf32 keeps; k must be 3 or less.
  kReals,     // Compared within the rounding bound.
  kOnes       // Every term is 1, and C is 3.
};

// Features lie along the kernel's m and tokens along its n, in either order.
enum class Span { kNone, kTensor, kFeatures, kTokens, kBlocks };

// A scale, a bias or an input of a formula.
struct Values {
  Span span = Span::kNone;
  tw_type type = TW_F32;
  Storage storage{};
  double factor = 1;                 // Multiplies the usual random values.
  std::optional<double> constant{};  // Replaces them.
  bool has_specials = false;         // Three of them are NaN and the infinities.
};

// Of the standard epilogue. A gate gets a scale and a bias like those of the other weights.
struct Steps {
  Values weight_scale{};
  Values token_scale{};
  Values bias{};
  tw_activation activation = TW_ACTIVATION_NONE;
  std::optional<float> amax{};  // What it holds before the call.
  Values d_scale{};

  [[nodiscard]] bool any() const;
};

// Of a formula, which gives their spans.
struct Inputs {
  Values values{};  // The first has this type, and the others take the three types in turn.
  bool scalars_on_device = false;
  bool matrices_are_d = false;
};

// Where a gate's weights lie.
enum class Gate {
  kApart,       // In a buffer of their own, at an aligned address.
  kMisaligned,  // The same, one element further on.
  kBefore,      // The first half of one matrix.
  kAfter,       // The second half.
  kInterleaved  // Its even lines.
};

inline constexpr std::array kSplitModes = {TW_SPLIT_SERIAL, TW_SPLIT_PARALLEL, TW_SPLIT_STREAM,
                                           TW_SPLIT_CLUSTER};

struct Case {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  int64_t batches = 1;
  double alpha = 1;
  double beta = 0;
  double alpha_imag = 0;  // Only complex kernels take these two.
  double beta_imag = 0;
  Storage a{};
  Storage b{};
  Storage c{};
  Storage d{};
  bool in_place = false;  // C is D.
  bool pointers = false;  // The batches are given as arrays of pointers, each in its own order.
  bool tight = false;     // Inputs get allocations of exactly their size, for the sanitizer.
  tw_order order = TW_COLUMN_MAJOR;
  Data data = Data::kIntegers;
  uint64_t seed = 0;
  bool automatic = false;                      // The plan names no kernel.
  tw_algorithm algorithm = TW_ALGORITHM_AUTO;  // Among whose kernels the library then chooses.
  tw_split split = TW_SPLIT_AUTO;              // Left so, a case that names a kernel is not split,
  bool split_is_chosen = false;                // unless this is set.
  int32_t split_count = 0;
  tw_raster raster = TW_RASTER_AUTO;
  int32_t band_width = 0;
  std::optional<int32_t> tile_width{};  // 0: chosen. If unset, a named kernel keeps its whole tile.
  std::optional<tw_shape> cluster{};    // Likewise.
  int64_t sm_limit = 0;
  tw_constant constant = TW_CONSTANT_NONE;
  tw_determinism determinism = TW_REPEATABLE;
  bool workspace = false;      // The call is lent junk, of exactly the size that tw_select() gives.
  double workspace_share = 1;  // Or only this much of that, so that copies are made in panels.
  bool alpha_on_device = false;
  bool beta_on_device = false;
  Steps steps{};  // These four are for kernels with such variants; see fitted().
  std::optional<Inputs> inputs{};
  std::optional<Gate> gate{};
  std::vector<int32_t> ends{};  // Of the groups.

  [[nodiscard]] int64_t features() const { return order == TW_ROW_MAJOR ? n : m; }
  [[nodiscard]] int64_t tokens() const { return order == TW_ROW_MAJOR ? m : n; }

  // Those before the last end of a group; all, without groups.
  [[nodiscard]] int64_t written_tokens() const;

  // The transposed case in the other order, which is the same to the kernel.
  [[nodiscard]] Case flipped() const;

  // This case with all four matrices stored in one way. Their ops stay as they are.
  [[nodiscard]] Case stored(const Storage& storage) const;

  // This case with alpha 2 and beta -1, or 2 + i and -1 + 2i.
  [[nodiscard]] Case with_c() const;

  [[nodiscard]] Case split_in(int32_t count, tw_split mode) const;
};

// The side of a kernel's tile that a plan may narrow, or 0.
constexpr int32_t whole_width(const auto& kernel) {
  if (kernel.least_tile.m < kernel.tile.m) return kernel.tile.m;
  return kernel.least_tile.n < kernel.tile.n ? kernel.tile.n : 0;
}

// A narrowed tile is a multiple of this.
constexpr int32_t width_unit(const auto& kernel) {
  return kernel.least_tile.m < kernel.tile.m ? kernel.least_tile.m : kernel.least_tile.n;
}

// An offset, a gap or an ld of Storage, in elements.
constexpr int64_t in_elements(tw_type type, int64_t distance) {
  return distance * util::elements_per_byte(type);
}

// The case with the k of every tile in this many parts; whole under TW_SPLIT_NONE.
Case in_parts(int32_t parts, tw_split mode, const tw_kernel& kernel, const Case& product);

// The nearest case that the kernel's variants allow: it loses what they cannot take, and gains a
// gate, block scales, inputs or groups if they need them. A split stays as it is.
Case fitted(const tw_kernel& kernel, Case product);

// The shape, with the strides that the storage gives it.
util::Layout laid_out(util::Layout shape, const Storage& storage);

// The matrices and scalars of a fitted case in the kernel's types and layout, with null pointers.
Gemm arguments_of(const tw_kernel& kernel, const Case& product);

Plan plan_of(const tw_kernel* kernel, const Case& product);

// For asking tw_select() how much scratch memory a plan would take.
Gemm with_any_workspace(Gemm args);

// Every field that is not at its default, with the strides as `args` has them.
std::string describe(const Case& product, const tw_gemm_args& args);

// Every field of a plan that tw_select() chose.
std::string describe(const tw_plan& plan);

}  // namespace tilewright::test
