// A product may start before the last kernel of its stream ends, but must then touch no memory.

#include "device/support/late_copy.hpp"
#include "device/support/support.hpp"
#include "device/support/with_variants.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

// Memory that a call uses, and the most that it may promise to be constant if that is late.
struct Use {
  std::string name;
  util::Region region;
  tw_constant constant = TW_CONSTANT_BOTH;
};

// For a column-major call.
std::vector<Use> uses_of(const Gemm& args, const Testbed& testbed) {
  const auto at = [](const void* data, size_t bytes) {
    return util::Region{static_cast<std::byte*>(const_cast<void*>(data)), bytes};
  };
  const auto [a, b, c, d] = testbed.operands();
  std::vector<Use> uses = {{"A", at(a.data, a.layout.bytes()), TW_CONSTANT_B},
                           {"the gate", at(args.gate.data, a.layout.bytes()), TW_CONSTANT_B},
                           {"B", at(b.data, b.layout.bytes()), TW_CONSTANT_A},
                           {"C", at(c.data, c.layout.bytes())},
                           {"D", at(d.data, d.layout.bytes())},
                           {"the workspace", at(args.workspace, args.workspace_bytes)}};
  for (const util::Region& values : testbed.auxiliary_regions()) {
    uses.push_back({"value number " + std::to_string(uses.size()), values});
  }
  std::erase_if(uses, [](const Use& use) { return use.region.begin == nullptr; });
  return uses;
}

// Each in turn is NaN, or -1, until a kernel that has let the product start puts its bytes back. A
// read that comes too early gets the wrong ones, and a write is lost.
void expect_all_awaited(Testbed& testbed, tw_stream stream, const tw_kernel* kernel, Case product) {
  product.workspace = true;
  ASSERT_TRUE(testbed.run(kernel, product));  // Loading a kernel may wait for those that run.
  util::device_memory::allocation<std::byte> saved;
  for (const auto& [name, region, constant] : uses_of(testbed.prepare(kernel, product), testbed)) {
    Gemm args = testbed.prepare(kernel, product);
    args.constant = constant;
    const auto [place, bytes] = region;
    saved.resize(bytes);
    CHECK_CUDA(cudaMemcpyAsync(saved.get(), place, bytes, cudaMemcpyDeviceToDevice, stream));
    CHECK_CUDA(cudaMemsetAsync(place, 0xff, bytes, stream));
    CHECK_CUDA(cudaStreamSynchronize(stream));  // Only now is anything constant.
    copy_late(place, saved.get(), bytes, stream);
    args.run(testbed.plan());
    EXPECT_TRUE(testbed.verify()) << kernel->name << ", with " << name << " late";
  }
}

Case small(const tw_kernel& kernel, const Steps& steps) {
  Case product = with(steps, Case{.m = 136, .n = 40, .k = 2L * tile_of(kernel).k}.with_c());
  product.inputs = {.scalars_on_device = true};
  return product;
}

DEVICE_TEST(EarlyStart, L1_every_kernel_awaits_its_matrices) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  for (const tw_kernel* kernel : every_runnable_kernel()) {
    expect_all_awaited(testbed, stream.get(), kernel, small(*kernel, {}));
  }
}

// Each helper in turn is the call's first kernel: a repack, or the one that clears counters.
VARIANT_SPLIT_TEST(kFamily, EarlyStart, L1_all_memory_is_awaited) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  const Case product = in_parts(2, split, *kernel, small(*kernel, steps));
  expect_all_awaited(testbed, stream.get(), kernel, with_scalars_on_device(product));
  expect_all_awaited(testbed, stream.get(), kernel, product.stored(kOdd));
}

VARIANT_TEST(kFamily, EarlyStart, L1_a_call_with_nothing_to_multiply_awaits_too) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  Case product = small(*kernel, steps);
  product.alpha = product.alpha_imag = 0;
  expect_all_awaited(testbed, stream.get(), kernel, product);
}

}  // namespace
}  // namespace tilewright::test
