// Batches that are given as arrays of pointers.

#include <array>

#include "host/fakes.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

std::string refusal_after(void (*change)(Gemm&)) {
  Gemm args = by_pointers(call(16, 16, 16, 4));
  args.beta = tw_real(1);
  change(args);
  return outcome_of([&] { validate(args, Purpose::kLaunching); });
}

const void* entry_of(const tw_matrix& array, size_t index) {
  return static_cast<std::byte*>(array.data) + index * sizeof(void*);
}

TEST(PointerBatch, NamesWhatIsWrongWithAnArray) {
  EXPECT_THAT(refusal_after([](Gemm& args) { args.b.data = pointer(4100); }),
              fails_with(TW_INVALID_ARGUMENT, "b.data is not aligned to its pointers"));
  EXPECT_THAT(refusal_after([](Gemm& args) { args.d.batch_stride = 256; }),
              fails_with(TW_INVALID_ARGUMENT, "d.batch_stride is 256", "TW_BATCH_POINTERS"));
}

TEST(PointerBatch, OverlapsOnlyWhereTheArraysDo) {
  EXPECT_EQ(refusal_after([](Gemm& args) { args.c.data = args.d.data; }), "TW_SUCCESS");
  EXPECT_EQ(refusal_after([](Gemm& args) { args.a.data = entry_of(args.d, 4); }), "TW_SUCCESS");
  EXPECT_THAT(refusal_after([](Gemm& args) { args.c.data = entry_of(args.d, 3); }),
              fails_with(TW_INVALID_ARGUMENT, "d shares an element with c"));
}

TEST(PointerBatch, APanelFindsItsElementsThroughTheArray) {
  const std::array<uintptr_t, 3> addresses = {0x30000, 0x10002, 0x20000};
  Gemm args = by_pointers(call(10, 20, 30, 3));
  args.a.data = addresses.data();
  const Matrix part = problem_of(args).part({4, 6}, {0, 20}, {1, 2}).a;
  for (int batch = 0; batch < 2; ++batch) {
    const uintptr_t whole = addresses.at(1 + batch);
    EXPECT_EQ(part.view().at<uint16_t>(7, 1, batch), pointer(whole + 2UL * (5 * 30 + 7)));
    const Source source = part.source().of_batch(batch);
    EXPECT_EQ(source.bytes.at<char>(0, 0, batch), source.bytes.data);
    EXPECT_EQ(source.bytes.data, pointer(whole + 2UL * 4 * 30));
    EXPECT_EQ(source.end, pointer(whole + 2UL * 10 * 30));
  }
}

TEST(PointerBatch, IsCopiedForAKernelThatNeedsMoreThanItsElementsAlignment) {
  Gemm args = by_pointers(call(64, 32, 16, 5));
  args.constant = TW_CONSTANT_BOTH;
  const Problem problem = problem_of(args);
  EXPECT_FALSE(problem.a.constant || problem.d.aligned_to(4));
  PanelChooser chooser(problem);
  EXPECT_EQ(chooser.choose(kDirect.description).scratch_bytes(), 0U);
  EXPECT_EQ(chooser.choose(kSmall.description).scratch_bytes(), 2U * 5 * 16 * (64 + 32) + 2 * 128);
  const View copy = packed(problem.a, kSmall.description, nullptr).view();
  EXPECT_EQ(copy.addresses, nullptr);
  EXPECT_EQ(copy.batch_stride, 64 * 16);

  const std::array library = {&kSmall};
  EXPECT_THAT(outcome_of([&] { select_among(library, problem_of(with_scratch(0, args)), {}); }),
              fails_with(TW_NO_KERNEL, "a is given by pointers", "_unaligned"));
}

TEST(PointerBatch, IsCopiedOnDemandOnlyIfItsLeadingDimensionIsAlignedAndWastesLittle) {
  const auto panel_with = [](int64_t ld) {
    Gemm args = by_pointers(call(64, 32, 16, 5));
    args.a.ld = ld;
    const Problem problem = problem_of(args);
    return PanelChooser(problem).choose(kSmall.description);
  };
  EXPECT_TRUE(panel_with(24).a_on_demand && panel_with(24).b_on_demand);
  EXPECT_EQ(panel_with(24).a_bytes, 128U + 2 * 5 * 24 * 64);
  for (const int64_t ld : {17, 1024}) {
    EXPECT_FALSE(panel_with(ld).a_on_demand) << ld;
    EXPECT_EQ(panel_with(ld).a_bytes, 2U * 5 * 16 * 64) << ld;
  }
}

TEST(PointerBatch, NeedsNoMoreScratchThanACompactCopyOfOneTile) {
  const auto least_with = [](int64_t ld) {
    Gemm args = with_scratch(0, by_pointers(call(512, 512, 4096, 4)));
    args.a.ld = args.b.ld = ld;
    const Problem problem = problem_of(args);
    return PanelChooser(problem, TW_SPLIT_NONE).choose(kSmall.description).scratch_bytes();
  };
  EXPECT_EQ(least_with(4 * 4096), least_with(4097));
}

}  // namespace
}  // namespace tilewright::test
