#include <gmock/gmock.h>

#include "util/harness/tensors.hpp"

namespace tilewright::harness {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

// Of 300 features and 5 tokens.
Gemm layer(tw_order order) {
  Gemm args;
  args.order = order;
  args.m = order == TW_ROW_MAJOR ? 5 : 300;
  args.n = order == TW_ROW_MAJOR ? 300 : 5;
  args.k = 129;
  args.a.type = TW_E4M3;
  return args;
}

TEST(Harness, ListsTheTensorsThatACallHas) {
  Gemm args = layer(TW_ROW_MAJOR);
  const auto names = [&] {
    std::vector<std::string> all;
    for (const Tensor& tensor : tensors_of(args)) all.push_back(tensor.name);
    return all;
  };
  EXPECT_THAT(names(), ElementsAre("A", "B", "C", "D"));
  float amax = 0;
  args.amax = &amax;
  args.gate.weights = TW_OPERAND_B;
  args.a_scale = {nullptr, TW_F32, TW_PER_ROW, 0, 0, 0};
  args.bias = {nullptr, TW_BF16, TW_PER_COLUMN, 0, 0, 0};
  EXPECT_THAT(names(),
              ElementsAre("A", "B", "C", "D", "gate", "gate.bias", "a_scale", "bias", "amax"));
}

TEST(Harness, LaysOutBlockScalesAlikeInEitherOrder) {
  for (const tw_order order : {TW_COLUMN_MAJOR, TW_ROW_MAJOR}) {
    Gemm args = layer(order);
    args.groups = {order == TW_ROW_MAJOR ? TW_OPERAND_B : TW_OPERAND_A, 7, nullptr};
    EXPECT_THAT(layout_of({nullptr, TW_F32, TW_PER_128X128, 12, 4, 0}, args),
                FieldsAre(TW_F32, 3, 2, TW_ROW_MAJOR, 4, 7, 12));
    EXPECT_THAT(layout_of({nullptr, TW_F32, TW_PER_1X128, 0, 1, 8}, args),
                FieldsAre(TW_F32, 5, 2, TW_COLUMN_MAJOR, 8, 1, 0));
  }
}

}  // namespace
}  // namespace tilewright::harness
