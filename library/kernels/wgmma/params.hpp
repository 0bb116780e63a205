// What the host and a wgmma kernel agree on.
#pragma once

#include <cstdint>

#include "kernels/arguments.hpp"
#include "kernels/entry.hpp"
#include "kernels/epilogue/arguments.hpp"
#include "kernels/scheduler/groups.hpp"
#include "kernels/scheduler/schedule.hpp"
#include "kernels/wgmma/cluster.hpp"

namespace tilewright::wgmma {

// Fetched into L2 while the previous kernel ends. More gained nothing.
constexpr int kPrefetchedKTiles = 4;

// Derived in generator/families/wgmma.py.
struct Policy {
  int depth;      // Elements along k in a stage. Each tf32 part is one, as is each byte of bits.
  bool promotes;  // The tensor cores sum only a short run of k, which is then added in f32.
  bool rows_in_registers;  // The operand of the instruction's rows passes through them.
  int a_swizzle;           // Bytes in a row of a panel.
  int a_boxes;             // TMA instructions with which a block loads its share of a panel.
  int a_bytes;             // Room in a stage.
  int b_swizzle;
  int b_boxes;
  int b_bytes;
  int scale_bytes;  // Room at the end of a stage, for block scales.
  int pipeline_bytes;
  int most_stages;            // Where a call needs only a part of each.
  bool swap;                  // B feeds the instruction's 64 rows.
  int narrowest_instruction;  // Its columns.
  int instruction_step;       // From one instruction's columns to the next one's.
  int chunk_m;                // Rows of C or D in a staging buffer.
  int chunk_n;
  int chunk_swizzle;
  bool defer_stores;       // Registers can hold a tile's results beside the next tile's sums.
  bool early_vectors;      // And an epilogue's vectors too, from the tile's start on.
  bool splits_in_cluster;  // Its blocks can run alone, and its ring can hold a tile's sums.
  int reads_in_flight;     // Of each operand, for a thread of an `unaligned` producer.
  int producer_registers;  // 0 if registers stay where they are.
  int consumer_registers;
};

inline const Policy& policy_of(const KernelEntry& entry) {
  return *static_cast<const Policy*>(entry.policy);
}

// A CUtensorMap of (along a line, line, batch). It is opaque, so kernels need not include cuda.h.
struct alignas(128) TensorMap {
  uint64_t opaque[16];
};

// How a kernel addresses a matrix through its tensor map.
struct MapUse {
  int length;      // Of the part of each line that the map covers; 0 if there is no map.
  int batch_step;  // 0 where all batches share one matrix, which a map's strides cannot say.
  bool constant;   // No earlier kernel is writing it.
  bool used_once;  // It should not push anything else out of the L2 cache.
};

// What is loaded of an operand's tile in each step: see Cut.
struct Portion {
  int panels;
  int box_rows;
  int bytes;
  int map;  // Of the last panel, or of all if the operand is K-major.
};

// TMA is slow to fill boxes with zeros while other SMs load, so they end where a tile or the
// operand does. The rest of a stage keeps stale values, whose sums are never stored.
struct Loading {
  MapUse use;
  int last_start;  // Of a tile, along the operand's side.
  int turns;       // Among the clusters that prefetch a tile's first steps. A power of two.
  Portion inner;
  Portion last;
};

// How a call divides the ring. A stage holds only what is loaded, so narrow tiles get more stages.
// wgmma may read on into the next, for sums that are never stored.
struct Stages {
  int count;
  int bytes;
  int b_start;
};

// For whole boxes, and then for the smaller ones of the two portions.
struct OperandMaps {
  TensorMap of[3];
};

// In the order in which a kernel first needs them.
struct Params {
  Schedule schedule;
  Cluster cluster;
  int width;  // Of a tile, along the instruction's columns.
  Stages stages;
  Loading loading[2]{};  // Of A and B.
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
  TensorMap d_rest_map{};  // For the chunk in which a narrowed tile ends.
};

// Each kernel takes only as much as it needs, because a launch is slower for more.
struct FusedParams : Params {
  epilogue::Arguments epilogue_args;
};

constexpr int kTokenPortions = 8;
constexpr int kQueueSlots = 4;  // Of the tiles of groups.
constexpr int kQueueSlotBytes = 32;

// For the variants that know A as weights and B as tokens.
struct LayerParams : FusedParams {
  Groups groups;
  GroupTiling group_tiling;
  BlockScales weight_scales[2];  // The second, the gate's, differs only in its address.
  BlockScales token_scales;
  int token_shift = 0;  // From a tile's last token to its portion.
  Portion token_portions[kTokenPortions]{};
  OperandMaps gate_maps{};
  TensorMap token_maps[kTokenPortions]{};
};

inline bool is_of_layer(const tw_kernel& kernel) {
  return kernel.grouped != 0 || kernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE ||
         kernel.epilogue == &epilogue::kGated;
}

extern const Family kFamily;

}  // namespace tilewright::wgmma
