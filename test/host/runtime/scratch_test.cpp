// Scratch memory from a caller's allocator.

#include "runtime/memory/scratch.hpp"

#include "host/fakes.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

// Its allocator hands out addresses from `start` on, so that they tell what it was asked for.
Gemm allocating_from(uintptr_t start) {
  Gemm args = call(8, 8, 8);
  args.allocator.context = pointer(start);
  args.allocator.allocate = [](void* context, size_t bytes) {
    return context ? pointer(reinterpret_cast<uintptr_t>(context) + bytes) : nullptr;
  };
  return args;
}

void* memory_for(const Gemm& args, size_t bytes) {
  return Scratch(bytes, problem_of(args).resources, h100()).data();
}

TEST(Scratch, ComesFromTheAllocatorOnlyIfSomeIsNeededAndThereIsNoWorkspace) {
  Gemm args = allocating_from(4096);
  EXPECT_EQ(memory_for(args, 64), pointer(4096 + 64));
  EXPECT_EQ(memory_for(args, 0), nullptr);
  args.workspace = pointer(256);
  args.workspace_bytes = 64;
  EXPECT_EQ(memory_for(args, 64), args.workspace);
}

TEST(Scratch, AnAllocatorsFaultIsNamed) {
  EXPECT_EQ(at_api_boundary([] { memory_for(allocating_from(0), 64); }), TW_OUT_OF_MEMORY);
  EXPECT_STREQ(tw_last_error(), "allocator.allocate gave null for 64 bytes");
  EXPECT_EQ(at_api_boundary([] { memory_for(allocating_from(8), 64); }), TW_INVALID_ARGUMENT);
  EXPECT_THAT(tw_last_error(), testing::EndsWith("not aligned to 16 bytes"));
}

}  // namespace
}  // namespace tilewright::test
