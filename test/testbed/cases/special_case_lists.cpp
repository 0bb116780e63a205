// The cases that only kernels of certain types, layouts or schedules get.

#include <array>
#include <utility>

#include "testbed/cases/case_parts.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

// The product with this flag set for A, for B, and for both.
void add_flagged(Cases& cases, bool Storage::* flag, Case product) {
  for (const int which : {1, 2, 3}) {
    product.a.*flag = (which & 1) != 0;
    product.b.*flag = (which & 2) != 0;
    cases.push_back(product);
  }
}

template <bool Storage::* kFlag>
Cases each_op(const Geometry& kernel) {
  Cases cases;
  add_flagged(cases, kFlag, ragged(kernel).with_c().stored(kPacked));
  return tight(cases);
}

// Other layouts and conjugates, on each path that an operand can take.
template <bool Storage::* kFlag>
Cases ops(const Geometry& kernel) {
  Case batched = ragged(kernel, 2, 1, 2).with_c();
  batched.batches = 3;
  batched.b.shared = true;
  Case by_rows = ragged(kernel, 1, 2).with_c();
  by_rows.order = TW_ROW_MAJOR;
  Cases cases;
  for (const Case& product :
       {Case{.m = 2, .n = 4, .k = 3}, whole(kernel, 2, 1, kernel.stages + 1),
        on_reals(ragged(kernel).stored(kOdd)), ragged(kernel).stored({.offset = 1}), batched,
        by_rows, by_pointers(kernel),
        in_workspace(ragged(kernel, 2, 1, 4).split_in(3, split_in_scratch(*kernel.described)))}) {
    add_flagged(cases, kFlag, product);
  }
  return cases;
}

// A scalar whose real part is 0 is not 0.
Cases complex_scalars(const Geometry& kernel) {
  Cases cases;
  for (const auto& [alpha, beta] : {std::pair(1, 0), std::pair(0, -1), std::pair(-2, 3)}) {
    Case product = ragged(kernel);
    product.alpha = 0;
    product.alpha_imag = alpha;
    product.beta_imag = beta;
    cases.push_back(product);
    cases.push_back(in_place(product.stored(kOdd)));
    for (const tw_split mode : kSplitModes) cases.push_back(product.split_in(2, mode));
  }
  return cases;
}

// An s32 result wraps, and a narrower one saturates at both ends.
Cases overflows(const Geometry& kernel) {
  const tw_type output = kernel.described->d_type;
  const bool wraps = output == TW_S32;
  const double saturating = util::is_fp8(output) ? util::range_of(output).most : 6.3;
  Cases cases;
  for (const double sign : {1, -1}) {
    Case product = ragged(kernel);
    product.alpha = sign * (wraps ? INT32_MAX - 2 : saturating);
    cases.push_back(product);
    product.beta = wraps ? INT32_MIN + 123'456'789 : -sign * 1.5;
    cases.push_back(product.stored(kOdd));
    product.alpha *= wraps ? 1 : 1e12;  // Beyond what a conversion to s32 holds.
    cases.push_back(product);
    for (const tw_split mode : kSplitModes) cases.push_back(product.split_in(2, mode));
    product.alpha = 0;
    cases.push_back(product);
  }
  return cases;
}

// Where in its last byte a line ends.
Cases junk_beyond_k(const Geometry& kernel) {
  const int group = util::elements_per_byte(kernel.described->a_type);
  Cases cases;
  for (int rest = 1; rest < group; ++rest) {
    for (const Storage& storage : {kAligned, kPacked, kOdd}) {
      Case product = ragged(kernel, 1, 1, 1).stored(storage);
      for (const int before : {0, (2 * rest + 1) * group, 2 * kernel.tile.k - group}) {
        product.k = before + rest;
        cases.push_back(product);
      }
      cases.push_back(product.split_in(2, TW_SPLIT_SERIAL));
    }
  }
  return cases;
}

// In the last k-tile, k ends in each slice in turn and leaves the later ones nothing.
Cases edges_of_slices(const Geometry& kernel) {
  const int slice = kernel.tile.k / kernel.described->warps.k;
  Cases cases;
  for (int end = slice; end <= kernel.tile.k; end += slice) {
    for (const int k : {end - 1, end, kernel.tile.k + end + 1}) {
      Case product = on_clusters(1, kernel, ragged(kernel).with_c());
      product.k = k;
      cases.push_back(product);
    }
  }
  return cases;
}

// The bound for reals is too loose to notice the loss of a few of tf32's bits.
Cases every_bit(const Geometry& kernel) {
  Case product = ragged(kernel);
  product.k = 3;
  product.data = Data::kWide;
  Cases cases = {product, product.stored(kOdd)};
  if (kernel.described->any_layout != 0) add_flagged(cases, &Storage::turned, product);
  return cases;
}

bool wraps_or_saturates(const tw_kernel& kernel) {
  return util::is_integer(kernel.d_type) || util::is_fp8(kernel.d_type);
}

bool is_complex(const tw_kernel& kernel) { return util::is_complex(kernel.a_type); }
bool is_sub_byte(const tw_kernel& kernel) { return tw_type_bits(kernel.a_type) < 8; }
bool is_tf32(const tw_kernel& kernel) { return kernel.a_type == TW_TF32; }
bool is_sliced(const tw_kernel& kernel) { return kernel.warps.k > 1; }
bool takes_any_layout(const tw_kernel& kernel) { return kernel.any_layout != 0; }

constexpr auto kSpecialLists = std::to_array<CaseList>({
    {"L0_each_conjugate", each_op<&Storage::conjugated>, is_complex},
    {"L0_each_other_layout", each_op<&Storage::turned>, takes_any_layout},
    {"L1_conjugates", ops<&Storage::conjugated>, is_complex},
    {"L1_other_layouts", ops<&Storage::turned>, takes_any_layout},
    {"L1_complex_scalars", complex_scalars, is_complex},
    {"L1_overflows", overflows, wraps_or_saturates},
    {"L1_junk_beyond_k", junk_beyond_k, is_sub_byte},
    {"L1_edges_of_slices", edges_of_slices, is_sliced},
    {"L1_every_bit", every_bit, is_tf32},
});

}  // namespace

std::span<const CaseList> special_case_lists() { return kSpecialLists; }

}  // namespace tilewright::test
