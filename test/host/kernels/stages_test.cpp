#include "runtime/families/wgmma_stages.hpp"

#include "host/fakes.hpp"

namespace tilewright::wgmma {
namespace {

using test::fake::call;
using test::fake::problem_of;

// A 128x192x64 tile, which has 4 stages of 40 KiB, and room for 34 KiB more.
class WgmmaStages : public testing::Test {
 protected:
  WgmmaStages() {
    policy_.depth = 64;
    policy_.a_boxes = policy_.b_boxes = 1;
    policy_.a_bytes = 16 << 10;
    policy_.b_bytes = 24 << 10;
    policy_.pipeline_bytes = 194 << 10;
    policy_.most_stages = 8;
  }

  [[nodiscard]] std::tuple<int, int, int> kibibytes(int64_t m, int64_t n, Blocking blocking) const {
    const Tiling tiling = tiling_of(entry_.description, blocking, {m, n, 1}, 640);
    const Stages stages = stages_of(entry_, problem_of(call(m, n, 640)), tiling);
    return {stages.count, stages.bytes >> 10, stages.b_start >> 10};
  }

  Policy policy_ = test::fake::kAlone;
  KernelEntry entry_ = test::fake::wgmma_kernel("any", {128, 192, 64}, 1, 16, &policy_);
};

TEST_F(WgmmaStages, NarrowTilesAndSmallOperandsGetMore) {
  EXPECT_EQ(kibibytes(999, 999, {}), std::tuple(4, 40, 16));
  EXPECT_EQ(kibibytes(999, 999, {.tile_width = 136}), std::tuple(5, 33, 16));
  EXPECT_EQ(kibibytes(999, 64, {}), std::tuple(8, 24, 16));
  EXPECT_EQ(kibibytes(20, 999, {}), std::tuple(7, 27, 3));
  EXPECT_EQ(kibibytes(1, 1, {}), std::tuple(8, 2, 1));
}

TEST_F(WgmmaStages, AStageHoldsTheBoxesOfAWholeCluster) {
  EXPECT_EQ(kibibytes(999, 65, {.cluster = {8, 1, 1}}), std::tuple(7, 25, 16));
  entry_.description.op_b = TW_OP_T;  // Its panels are 64 columns wide.
  EXPECT_EQ(kibibytes(999, 999, {.tile_width = 72}), std::tuple(6, 32, 16));
}

TEST_F(WgmmaStages, ReadsOfAWholeTileStayInTheBlocksMemory) {
  entry_.description.shared_bytes = 196 << 10;
  EXPECT_EQ(kibibytes(999, 64, {}), std::tuple(7, 24, 16));
}

}  // namespace
}  // namespace tilewright::wgmma
