// What the host and a wgmma kernel agree on.
#pragma once

#include <cstdint>

#include "kernels/arguments.hpp"
#include "kernels/entry.hpp"
#include "kernels/epilogue/arguments.hpp"
#include "kernels/load/tma_params.hpp"
#include "kernels/scheduler/groups.hpp"
#include "kernels/scheduler/schedule.hpp"
#include "kernels/wgmma/cluster.hpp"
#include "kernels/wgmma/layout.hpp"

namespace tilewright::wgmma {

// Derived in generator/families/wgmma.py.
struct Policy {
  int depth;      // Elements along k in a stage. Each tf32 part is one, as is each byte of bits.
  bool promotes;  // The tensor cores sum only a promotion interval, which is then added in f32.
  bool rows_in_registers;  // The operand of the instruction's rows passes through registers.
  int a_swizzle;           // Bytes in a row of a panel.
  int a_boxes;             // TMA instructions with which a block loads its share of a panel.
  int a_bytes;             // Room in a stage.
  int b_swizzle;
  int b_boxes;
  int b_bytes;
  int scale_bytes;  // Room at the end of a stage, for block scales.
  int pipeline_bytes;
  int most_stages;            // For calls that load only a part of each stage.
  bool swap;                  // B feeds the instruction's 64 rows.
  int narrowest_instruction;  // Its columns.
  int instruction_step;       // From one instruction's columns to the next one's.
  int subtile_m;              // The rows of an epilogue subtile.
  int subtile_n;
  int subtile_swizzle;
  bool defer_stores;   // Registers can hold a tile's results beside the next tile's accumulators.
  bool early_vectors;  // They can also hold the epilogue's input vectors, from the tile's start.
  bool splits_in_cluster;  // Blocks can run alone, and the stages can hold a tile's accumulators.
  int reads_in_flight;     // Of each operand, for a thread of an `unaligned` producer.
  int producer_registers;  // 0 if the kernel does not move registers between warpgroups.
  int consumer_registers;
};

inline const Policy& policy_of(const KernelEntry& entry) {
  return *static_cast<const Policy*>(entry.policy);
}

// `bits` are those of an element in shared memory.
constexpr OperandTile tile_of_a(const tw_kernel& kernel, const Policy& policy, int bits) {
  return {kernel.tile.m, policy.depth, ceil_div(bits, 8), kernel.op_a != TW_OP_N, policy.a_swizzle};
}

constexpr OperandTile tile_of_b(const tw_kernel& kernel, const Policy& policy, int bits) {
  return {kernel.tile.n, policy.depth, ceil_div(bits, 8), kernel.op_b == TW_OP_N, policy.b_swizzle};
}

// How a call divides the pipeline's memory. A stage holds only what is loaded, so narrow tiles get
// more stages. wgmma may read on into the next stage, for results that are never stored.
struct Stages {
  int count;
  int bytes;
  int b_start;
};

// In the order in which a kernel first needs them, rather than by the part that reads them.
struct Params {
  Schedule schedule;
  Cluster cluster;
  int width;  // Of a tile, along the instruction's columns.
  Stages stages;
  TmaOperand operands[2]{};  // Of A and B.
  MapUse c{};
  MapUse d{};
  Output output;
  Partials partials;
  Source a_source;  // Instead of the maps, in the `unaligned` variant.
  Source b_source;
  int k;
  bool lines_are_words;  // In both sources, lines start and end on multiples of kWordBytes.
  OperandMaps maps[2]{};
  TensorMap c_map{};
  TensorMap d_map{};
  TensorMap d_rest_map{};  // For the subtile in which a narrowed tile ends.
};

// Each kernel takes only the parameters that it needs, because more make a launch slower.
struct FusedParams : Params {
  epilogue::Arguments epilogue_args;
};

constexpr int kQueueSlots = 4;  // Of scheduler/tile_queue.cuh.
constexpr int kQueueSlotBytes = 32;

struct ScaleParams {
  BlockScales of_weights[2];  // The second, the gate's, differs only in its address.
  BlockScales of_tokens;
};

// For gates, groups and block scales, in which A is a layer's weights and B its tokens.
struct LayerParams : FusedParams {
  Groups groups;
  GroupTiling group_tiling;
  ScaleParams scales;
  TokenPlans token_plans{};
  OperandMaps gate_maps{};
  TensorMap token_maps[TokenPlans::kCount]{};
};

inline bool is_of_layer(const tw_kernel& kernel) {
  return kernel.grouped != 0 || kernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE ||
         kernel.epilogue == &epilogue::kGated;
}

extern const Family kFamily;

}  // namespace tilewright::wgmma
