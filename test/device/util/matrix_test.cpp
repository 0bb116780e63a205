// The utilities' memory, layouts and timer.

#include <gmock/gmock.h>

#include <chrono>
#include <limits>
#include <list>
#include <sstream>
#include <thread>

#include "device/support/support.hpp"
#include "host/throws.hpp"
#include "testbed/device_test.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/gpu_timer.hpp"
#include "tilewright/util/matrix.hpp"
#include "tilewright/util/print.hpp"

namespace tilewright::test {
namespace {

namespace memory = util::device_memory;
using testing::ElementsAre;

TEST(Layout, L0_bytes_end_with_the_last_element) {
  EXPECT_EQ((util::Layout{TW_F32, 3, 5}.bytes()), 60U);
  EXPECT_EQ((util::Layout{TW_BF16, 3, 5, TW_COLUMN_MAJOR, 8}.bytes()), 70U);
  EXPECT_EQ((util::Layout{TW_F64, 3, 5, TW_ROW_MAJOR, 8, 2, 100}.bytes()), 968U);
  EXPECT_EQ((util::Layout{TW_F16, 3, 0, TW_COLUMN_MAJOR, 8}.bytes()), 0U);
}

TEST(Layout, L0_refuses_what_it_cannot_size) {
  constexpr int64_t kHuge = int64_t{1} << 31;
  EXPECT_THAT([] { return (util::Layout{TW_F32, -1, 5}.bytes()); }, throws(TW_INVALID_ARGUMENT));
  EXPECT_THAT([] { return (util::Layout{TW_F32, kHuge, kHuge}.bytes()); },
              throws(TW_INVALID_ARGUMENT));
  EXPECT_THAT([] { return (util::Layout{TW_TYPE_DEFAULT, 1, 1}.bytes()); },
              throws(TW_UNSUPPORTED, "no type 0"));
}

TEST(Layout, L0_lines_start_on_whole_bytes) {
  EXPECT_EQ((util::Layout{TW_S4, 3, 5}.line_stride()), 4);
  EXPECT_EQ((util::Layout{TW_S4, 3, 5}.bytes()), 10U);
  EXPECT_EQ((util::Layout{TW_B1, 2, 9, TW_ROW_MAJOR, 24, 2, 64}.bytes()), 13U);
  EXPECT_THAT(
      [] { return (util::Layout{TW_B1, 3, 5, TW_COLUMN_MAJOR, 12}.bytes()); },
      throws(TW_INVALID_ARGUMENT, "ld is 12 elements of b1, which is no whole number of bytes"));
  EXPECT_THAT([] { return (util::MatrixView{nullptr, {TW_U4, 4, 4}}.block(1, 0, 1, 1)); },
              throws(TW_INVALID_ARGUMENT, "no whole number of bytes"));
}

TEST(Layout, L0_refuses_lines_that_overlap) {
  EXPECT_THAT([] { return (util::Layout{TW_F32, 3, 5, TW_COLUMN_MAJOR, 2}.bytes()); },
              throws(TW_INVALID_ARGUMENT, "ld is 2, less than the 3 elements of a column"));
  EXPECT_THAT([] { return (util::Layout{TW_F32, 3, 5, TW_ROW_MAJOR, 4}.bytes()); },
              throws(TW_INVALID_ARGUMENT, "ld is 4, less than the 5 elements of a row"));
  EXPECT_EQ((util::Layout{TW_F32, 3, 5, TW_COLUMN_MAJOR, 3}.bytes()), 60U);
}

TEST(Layout, L0_operands_take_their_defaults) {
  Gemm args;
  args.m = 2;
  args.n = 3;
  args.k = 5;
  args.op_a = TW_OP_T;
  args.a.type = TW_F16;
  args.d.type = TW_F32;
  const auto [a, b, c, d] = util::operands_of(args);
  EXPECT_EQ(a.layout.offset(1, 2), 7);
  EXPECT_EQ(b.layout.offset(1, 2), 11);
  EXPECT_EQ(d.layout.offset(1, 2), 5);
  EXPECT_EQ(b.layout.type, TW_F16);
  EXPECT_EQ(c.layout.type, TW_F32);
  EXPECT_EQ(d.layout.batches, 1);
}

TEST(DeviceMemory, L0_refuses_a_size_that_overflows) {
  EXPECT_THAT([] { return memory::allocate<double>(std::numeric_limits<size_t>::max() / 4); },
              throws(TW_INVALID_ARGUMENT));
}

TEST(DeviceMemory, L0_copies_within_the_host_without_a_gpu) {
  std::vector<int> values = {1, 2, 3, 4};
  memory::copy_host_to_host(values.data() + 1, values.data(), 3);
  EXPECT_THAT(values, ElementsAre(1, 1, 2, 3));
}

TEST(DeviceMemory, L1_a_failure_names_the_call) {
  // It fails with a GPU or without one.
  EXPECT_THAT([] { return memory::allocate<char>(size_t{1} << 50); },
              testing::ThrowsMessage<Error>(testing::StartsWith("cudaMalloc of 1125899906842624")));
}

DEVICE_TEST(DeviceMemory, L0_copies_go_round) {
  const std::list<int> sent = {3, 1, 4};
  const memory::allocation<int> first(3);
  const memory::allocation<int> second(3);
  std::list<int> received(3);
  memory::insert_to_device(first.get(), sent.begin(), sent.end());
  memory::copy_device_to_device(second.get(), first.get(), 3);
  memory::insert_to_host(received.begin(), received.end(), second.get());
  EXPECT_EQ(received, sent);
}

DEVICE_TEST(DeviceMemory, L0_allocation_keeps_its_memory_until_it_grows) {
  memory::allocation<float> owner(100);
  const float* address = owner.get();
  owner.resize(10);
  EXPECT_EQ(owner.bytes(), 40U);
  memory::allocation<float> heir = std::move(owner);
  EXPECT_EQ(heir.get(), address);
  EXPECT_EQ(heir.capacity(), 100U);
  heir.resize(101);
  EXPECT_EQ(heir.capacity(), 101U);
}

DEVICE_TEST(DeviceMemory, L1_running_out_leaves_no_error_behind) {
  EXPECT_THAT([] { return memory::allocate<char>(size_t{1} << 45); }, throws(TW_OUT_OF_MEMORY));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

DEVICE_TEST(DeviceMatrix, L0_upload_rounds_once_and_keeps_to_its_block) {
  const util::DeviceMatrix matrix({TW_BF16, 2, 3, TW_ROW_MAJOR, 5}, {.offset = 1});
  util::upload(matrix, {2, 3, 1, {1, 2, 3, 4, 5, 6}});
  // Rounding the second to f32 first would make it a tie, and so 256.
  util::upload(matrix.block(1, 1, 1, 2), {1, 2, 1, {257, 257 + 0x1p-30}});
  EXPECT_THAT(util::download(matrix).values, ElementsAre(1, 2, 3, 256, 5, 258));
  EXPECT_EQ(matrix.storage().bytes(), 18U);
}

DEVICE_TEST(DeviceMatrix, L0_packs_the_low_bits_first_and_keeps_the_rest) {
  const util::DeviceMatrix bytes({TW_U8, 2, 1});
  const auto packed = [&](tw_type type, const std::vector<double>& line) {
    util::upload(bytes, {2, 1, 1, {255, 255}});
    util::upload({bytes.data, {type, std::ssize(line), 1}}, {std::ssize(line), 1, 1, line});
    return util::download(bytes).values;
  };
  EXPECT_THAT(packed(TW_S4, {1, -2, 3}), ElementsAre(0xe1, 0xf3));
  EXPECT_THAT(packed(TW_B1, {1, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0}), ElementsAre(0x43, 0xfa));
}

DEVICE_TEST(DeviceMatrix, L0_views_conjugate_and_follow_pointers) {
  const util::DeviceMatrix matrices({TW_CF64, 1, 1, TW_COLUMN_MAJOR, 0, 3, 2});
  util::upload(matrices, {1, 1, 3, {1, 2, 3}, TW_CF64, {4, 5, 6}});
  const auto pointers = util::pointers_to(matrices);
  const util::MatrixView view{static_cast<void*>(pointers.get()), matrices.layout, true, true};
  const util::HostMatrix last_two = util::download(view.batches(1, 2));
  EXPECT_THAT(last_two.values, ElementsAre(2, 3));
  EXPECT_THAT(last_two.imag, ElementsAre(-5, -6));
}

DEVICE_TEST(MirroredMatrix, L0_copies_when_asked_in_every_type_and_order) {
  for (const tw_type type : kAllTypes) {
    if (type == TW_B1) continue;  // It cannot count to 5.
    for (const tw_order order : {TW_COLUMN_MAJOR, TW_ROW_MAJOR}) {
      util::MirroredMatrix matrix({type, 2, 3, order, 4});
      matrix.host().at(1, 2) = 0.1;
      EXPECT_THAT(util::download(matrix.device()).values, testing::Each(0));
      matrix.sync_device();
      EXPECT_EQ(util::download(matrix.device()).values, matrix.host().values);
      EXPECT_EQ(matrix.host().at(1, 2) == 0.1, util::part_of(type) == TW_F64);

      util::fill(matrix.device(), util::Distribution::sequential());
      EXPECT_EQ(matrix.host().at(1, 0), 0);
      matrix.sync_host();
      EXPECT_THAT(matrix.host().values, ElementsAre(0, 1, 2, 3, 4, 5));
      EXPECT_EQ(matrix.host().type, type);
    }
  }
}

DEVICE_TEST(DeviceMatrix, L0_prints_a_block) {
  const util::DeviceMatrix matrix({TW_F16, 4, 4, TW_ROW_MAJOR});
  util::fill(matrix, util::Distribution::sequential());
  EXPECT_EQ((std::ostringstream() << matrix.block(1, 1, 2, 2)).str(), " 5   9\n 6  10\n");
}

DEVICE_TEST(GpuTimer, L1_counts_milliseconds_of_its_stream) {
  using Clock = std::chrono::steady_clock;
  const Stream stream = make_stream();
  util::GpuTimer timer;
  const auto before = Clock::now();
  timer.start(stream.get());
  CHECK_CUDA(cudaStreamSynchronize(stream.get()));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  timer.stop_and_wait(stream.get());
  const std::chrono::duration<double, std::milli> outside = Clock::now() - before;
  constexpr double kClockError = 0.1;
  EXPECT_GE(timer.duration(), 20 - kClockError);
  EXPECT_LE(timer.duration(), outside.count() + kClockError);
  EXPECT_EQ(timer.duration(4), timer.duration() / 4);
}

}  // namespace
}  // namespace tilewright::test
