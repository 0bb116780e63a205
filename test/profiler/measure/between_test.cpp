#include "tune/between.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "problem/workload.hpp"

namespace tilewright::profiler {
namespace {

std::vector<std::string> sizes_implied_by(const std::string& rows) {
  const std::string text = "label,m,n,k,type,layout\n" + rows;
  std::vector<std::string> sizes;
  for (const Problem& problem : sizes_between(parse_workload(text, "w.csv"))) {
    sizes.push_back(std::to_string(problem.m) + "x" + std::to_string(problem.n));
  }
  return sizes;
}

TEST(ProfilerBetween, FillsTheGapsOfARangeInAnyOrder) {
  EXPECT_THAT(
      sizes_implied_by("a,512,1024,64,bf16,tn\nb,512,128,64,bf16,tn\nc,512,256,64,bf16,tn\n"),
      testing::UnorderedElementsAre("512x160", "512x200", "512x320", "512x400", "512x512",
                                    "512x640", "512x808"));
  EXPECT_THAT(sizes_implied_by(",101,64,64,bf16,tn\n,201,64,64,bf16,tn\n"),
              testing::ElementsAre("127x64", "160x64"));
}

TEST(ProfilerBetween, LeavesSmallGapsAndUnrelatedRowsAlone) {
  EXPECT_THAT(sizes_implied_by(",512,1,64,bf16,tn\n,512,16,64,bf16,tn\n,512,20,64,bf16,tn\n"
                               ",512,999,64,f16,tn\n,512,999,128,bf16,tn\n,64,999,64,bf16,tn\n"),
              testing::IsEmpty());
}

}  // namespace
}  // namespace tilewright::profiler
