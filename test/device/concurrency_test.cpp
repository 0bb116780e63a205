// Calls that share the GPU: with other threads, with each other, and with other kernels.

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <future>
#include <latch>

#include "device/support/late_copy.hpp"
#include "device/support/occupier.hpp"
#include "device/support/support.hpp"
#include "device/support/with_variants.hpp"
#include "testbed/testbed.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

using util::DeviceMatrix;
using util::Distribution;

template <class Matrix>
void advance_one_batch(Matrix& matrix) {
  void* data = const_cast<void*>(matrix.data);
  matrix.data = static_cast<std::byte*>(data) + matrix.batch_stride * tw_type_bits(matrix.type) / 8;
}

// A call for each batch, so that every call has its own data and one comparison checks them all.
void run_batch_by_batch(Gemm args, const Plan& plan) {
  const int64_t calls = std::exchange(args.batch_count, 1);
  for (int64_t call = 0; call < calls; ++call) {
    args.run(plan);
    tw_const_matrix gate = args.a;
    gate.data = args.gate.data;
    if (gate.data) advance_one_batch(gate);
    args.gate.data = gate.data;
    advance_one_batch(args.a);
    advance_one_batch(args.b);
    advance_one_batch(args.d);
  }
}

enum class Queueing { kOneAtATime, kWithThePool, kWithOneWorkspace };

// Each call reads what the last one wrote, and overwrites what the last one read.
DeviceMatrix run_chain(const tw_kernel* kernel, const Case& link, Queueing queueing) {
  const Stream stream = make_stream();
  DeviceMatrix last({kernel->d_type, link.m, link.m});
  DeviceMatrix next(last.layout);
  const DeviceMatrix weights(last.layout);
  const double deviation = 1 / std::sqrt(static_cast<double>(link.m));
  const auto fill = [&](const DeviceMatrix& matrix, const Distribution& reals, uint64_t seed) {
    const bool whole = util::is_integer(kernel->d_type);  // Then alpha scales the sums instead.
    util::fill(matrix, whole ? Distribution::all_of(kernel->d_type) : reals, seed, stream.get());
  };
  fill(weights, Distribution::normal(0, deviation), 2);
  CHECK_CUDA(cudaStreamSynchronize(stream.get()));  // Only now are they constant.

  const Plan plan = plan_of(kernel, link);
  Gemm args = arguments_of(*kernel, link.stored(kPacked));
  args.stream = stream.get();
  util::device_memory::allocation<std::byte> workspace;
  if (queueing == Queueing::kWithOneWorkspace) {
    workspace.reset(args.select(plan).workspace_bytes);
    args.workspace = workspace.get();
    args.workspace_bytes = workspace.bytes();
  }

  fill(last, Distribution::normal(), 1);
  for (int call = 0; call < 12; ++call) {
    const bool weights_first = call % 2 == 1;
    args.a = (weights_first ? weights : last).input();
    args.b = (weights_first ? last : weights).input();
    args.c = last.input();
    args.d = next.output();
    args.constant = weights_first ? TW_CONSTANT_A : TW_CONSTANT_B;
    if (call % 3 == 0) args.constant = TW_CONSTANT_NONE;
    args.run(plan);
    if (queueing == Queueing::kOneAtATime) CHECK_CUDA(cudaStreamSynchronize(stream.get()));
    std::swap(last, next);
  }
  CHECK_CUDA(cudaStreamSynchronize(stream.get()));
  return last;
}

// Two products take turns, so that what one leaves in scratch memory is wrong for the other.
void expect_a_thousand_runs_alike(const tw_kernel* kernel, tw_split split, Data data,
                                  const Steps& steps) {
  const int64_t side = split == TW_SPLIT_NONE ? 2300 : 1200;  // Enough for a second wave.
  const Case product{.m = side + 100,
                     .n = side - 100,
                     .k = 11L * tile_of(*kernel).k - 8,
                     .data = data,
                     .steps = steps};
  std::array<Testbed, 2> first{Testbed(), Testbed()};
  std::array<Testbed, 2> again{Testbed(), Testbed()};
  std::array<Gemm, 2> args;
  for (const int turn : {0, 1}) {
    Case own = in_parts(3, split, *kernel, turn == 0 ? product : product.with_c());
    own.seed = turn;
    first.at(turn).prepare(kernel, own).run(plan_of(kernel, own));
    args.at(turn) = again.at(turn).prepare(kernel, own);
  }
  for (int run = 0; run < 1000; ++run) {
    const int turn = run % 2;
    const util::MatrixView d = again.at(turn).operands().d;
    util::fill(d, Distribution::constant(util::poison_of(d.layout.type)));
    args.at(turn).run(again.at(turn).plan());
    ASSERT_TRUE(same_elements(d, first.at(turn).operands().d)) << "run " << run;
  }
  for (Testbed& testbed : again) EXPECT_TRUE(testbed.verify());
}

VARIANT_TEST(kFamily, Concurrency, L1_threads_and_streams_share_the_scratch_pool) {
  if (is_grouped(*kernel)) skip("groups never split k");
  constexpr Storage kShared{.shared = true};
  constexpr int kThreads = 16;
  const std::array streams = {make_stream(), make_stream(), make_stream(), make_stream()};
  const std::vector splits = splits_in_scratch(*kernel);
  std::vector<Testbed> testbeds;
  std::vector<Gemm> arguments;
  for (int i = 0; i < kThreads; ++i) {
    const int64_t k = 2 * tile_of(*kernel).k + 1 + i;
    Case product{.m = 33 + i, .n = 50 - i, .k = k, .batches = 10'000 / kThreads};
    product = product.split_in(3, splits.at(i % splits.size()));
    product.seed = i;
    if (steps.any()) product.steps = all_steps(TW_SILU, TW_F32, kShared);
    product.inputs = {{.storage = kShared}};
    Testbed& testbed = testbeds.emplace_back(streams.at(i % streams.size()).get());
    arguments.push_back(
        testbed.prepare(kernel, product.stored(i < kThreads / 2 ? kOdd : kAligned)));
  }

  std::latch start(kThreads);
  std::vector<std::future<void>> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      run_batch_by_batch(arguments.at(i), testbeds.at(i).plan());
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
  for (Testbed& testbed : testbeds) EXPECT_TRUE(testbed.verify());
}

SPLIT_TEST(Concurrency, L1_overlapped_launches_equal_serial_ones) {
  if (kernel->a_type != kernel->d_type) skip("no kernel of this family can read its own result");
  for (const int64_t size : {384, 385, 1024, 2304}) {  // With idle SMs, repacking, several waves.
    // The squares of alpha and beta add up to 1, which keeps the values in range.
    const Case link =
        in_parts(3, split, *kernel, {.m = size, .n = size, .k = size, .alpha = 0.8, .beta = 0.6});
    const DeviceMatrix serial = run_chain(kernel, link, Queueing::kOneAtATime);
    ASSERT_TRUE(std::isfinite(util::download(serial.block(0, 0, 1, 1)).at(0, 0)));
    EXPECT_TRUE(same_elements(run_chain(kernel, link, Queueing::kWithThePool), serial)) << size;
    EXPECT_TRUE(same_elements(run_chain(kernel, link, Queueing::kWithOneWorkspace), serial))
        << size;
  }
}

VARIANT_SPLIT_TEST(kFamily, Concurrency, L2_a_thousand_runs_on_integers_are_exact) {
  expect_a_thousand_runs_alike(kernel, split, Data::kIntegers, idle(steps));
}

VARIANT_SPLIT_TEST(kFamily, Concurrency, L2_a_thousand_runs_on_reals_are_alike) {
  expect_a_thousand_runs_alike(kernel, split, Data::kReals, steps);
}

VARIANT_SPLIT_TEST(kFamily, Concurrency, L1_sm_limit_is_kept) {
  const int cluster = split == TW_SPLIT_CLUSTER ? 2 : kernel->cluster.m * kernel->cluster.n;
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  for (const int64_t limit : {1, 2, 7, 78}) {
    if (limit < cluster) continue;
    for (const Storage& storage : {kAligned, kOdd}) {
      const Case product{.m = 1900,
                         .n = 2100,
                         .k = 2 * tile_of(*kernel).k + 6,
                         .beta = 1,
                         .sm_limit = limit,
                         .steps = steps};
      const Gemm args =
          testbed.prepare(kernel, in_parts(2, split, *kernel, product.stored(storage)));
      const Graph graph(stream.get(), [&] { args.run(testbed.plan()); });
      EXPECT_THAT(block_counts(graph), testing::Not(testing::IsEmpty()));
      EXPECT_THAT(block_counts(graph), testing::Each(testing::Le(limit)));
      graph.launch(stream.get());
      EXPECT_TRUE(testbed.verify());
    }
  }
}

VARIANT_SPLIT_TEST(kFamily, Concurrency, L1_finishes_while_another_kernel_holds_most_sms) {
  const Case product = in_parts(
      3, split, *kernel, {.m = 2500, .n = 2100, .k = 4L * tile_of(*kernel).k, .steps = steps});
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  ASSERT_TRUE(testbed.run(kernel, product));  // Loading a kernel may wait for those that run.
  const Occupier occupier(device_attribute(cudaDevAttrMultiProcessorCount) * 3 / 4);
  EXPECT_TRUE(testbed.run(kernel, product));
  EXPECT_TRUE(occupier.still_holds());
}

// Until just before the product, the array of one matrix leads to the right batches in a wrong
// order.
SPLIT_TEST(Concurrency, L1_arrays_of_pointers_may_come_from_the_last_kernel) {
  const Case product = in_parts(
      2, split, *kernel,
      {.m = 70, .n = 50, .k = 2L * tile_of(*kernel).k, .batches = 3, .beta = 1, .pointers = true});
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  ASSERT_TRUE(testbed.run(kernel, product));  // Loading a kernel may wait for those that run.
  const auto expect_awaited = [&](auto matrix, util::MatrixView util::Operands::* view) {
    Gemm args = testbed.prepare(kernel, product);
    const auto array = util::pointers_to(testbed.operands().*view);
    CHECK_CUDA(cudaDeviceSynchronize());
    copy_late(static_cast<void*>(array.get()), (args.*matrix).data, array.bytes(), stream.get());
    (args.*matrix).data = static_cast<void*>(array.get());
    args.run(testbed.plan());
    EXPECT_TRUE(testbed.verify());
  };
  expect_awaited(&Gemm::a, &util::Operands::a);
  expect_awaited(&Gemm::b, &util::Operands::b);
  expect_awaited(&Gemm::c, &util::Operands::c);
  expect_awaited(&Gemm::d, &util::Operands::d);
}

FAMILY_TEST(Concurrency, L1_each_device_is_set_up) {
  int count = 0;
  CHECK_CUDA(cudaGetDeviceCount(&count));
  if (count < 2) skip("needs two GPUs");
  for (int device = 0; device < count; ++device) {
    // On a thread of its own, so that this one's current device stays as it is.
    std::async(std::launch::async, [&] {
      CHECK_CUDA(cudaSetDevice(device));
      const tw_kernel* local = tw_kernel_find(kernel->name);
      if (!why_not_runnable(local).empty()) return;
      Testbed testbed;
      testbed.prepare(local, Case{.m = 301, .n = 203, .k = 99}.stored(kOdd)).run(testbed.plan());
      EXPECT_TRUE(testbed.verify()) << "device " << device;
    }).get();
  }
}

}  // namespace
}  // namespace tilewright::test
