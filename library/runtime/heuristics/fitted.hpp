// The constants of the cost models. Their values are in a data file for each GPU that has been
// fitted, as docs/selector.md describes.
#pragma once

namespace tilewright {

// Of the full model, for every family.
struct GridConstants {
  // Cycles.
  float launch;
  float cluster_placement;
  float lone_start;  // A cluster's blocks share it.
  float repack_launch;

  // Cycles for a block's request to the cache, if all SMs make them.
  float per_cache_read;
  float per_first_read;  // Of a kernel's first k-tile.
  float per_row_of_zeros;
  float per_cache_write;
  float power_per_cache_read;

  // A kernel sets itself up while the last one ends, but only on SMs that have room for it. These
  // are the cycles that are lost otherwise.
  float wait_for_room;
  float repack_waits;
  float second_kernel_waits;

  // The idle SMs that halve a helper kernel's wait.
  float idle_for_helper;
  float idle_per_output;
  float idle_per_copied_byte;
  float most_idle_needed;

  // The split-K reduction. Bytes are those of partial sums.
  float in_cluster;
  float in_cluster_per_slice;
  float in_cluster_per_byte;
  float in_cluster_per_byte_read;
  float in_memory;
  float in_memory_per_byte;
  float in_memory_per_byte_read;
  float second_kernel;
  float second_kernel_per_slice;
  float second_kernel_per_byte_read;

  // Bytes that memory moves again for each line that is cut between two clusters.
  float cut_cache_line;
  float cut_sector;

  // Factors of the memory's time.
  float stream_misses;
  float short_reads;      // Where each reads only 128 bytes.
  float read_apart;       // Of an operand whose tiles several clusters read.
  float straddled_split;  // Where a split's blocks read parts of one cache line.
  float straddled_reads;  // Divided by a cluster's side.
  float lone_blocks;      // Outside clusters, they draw less from memory.
  float writes;           // The rest of D leaves the cache during the next kernel.
  float uneven_memory;    // Of the idle SMs, the share that spares no time.
  float copy;
  float copy_leaving;  // More, for what leaves the cache.

  // Where an effect is at half its strength.
  float merging_reach;  // Tiles that differ, for the merging of requests.
  float write_reach;    // D over the cache, for cut lines that leave too soon.
  float copy_reach;     // A copy over the cache, for what has left before it is read.

  // Factors of a block's time.
  float reading_c;      // Of the time to store a tile.
  float crowding;       // Clusters that start early are spread unevenly.
  float uneven;         // Of the idle SMs, the share that spares no time.
  float slack;          // Of the time that k-tiles wait for loads, what a pause can use.
  float slack_k_tiles;  // More k-tiles than these add no slack.
  float load_contention;
  float memory_contention;
};

// Of the wgmma family's tile cost.
struct WgmmaConstants {
  // Cycles. A request is a row of a panel.
  float per_request_made;
  float per_request_received;
  float per_k_tile_of_producer;
  float load_latency;
  float latency_per_block;  // Of a cluster: a stage is free once all have read it.
  float k_tile_per_block;
  float k_tile_sharing_both;  // Operands, in a cluster.
  float unaligned_k_tile;
  float unaligned_per_byte;
  float copied_k_tile;
  float copied_per_byte;
  float copied_per_row;
  float copied_per_vector_byte;  // Where the copies are of 16 bytes.
  float least_instruction;
  float per_k_tile_of_consumer;
  float per_shared_read;
  float per_promotion;  // An estimate.
  float per_consumer;
  float per_accumulator;
  float per_reader_of_line;  // At the start, all ask for the same lines.
  float between_tiles;
  float between_per_accumulator;
  float per_subtile;
  float per_store_request;
  float per_unaligned_element;
  float per_partial;          // That a thread holds in a parallel split.
  float per_swapped_partial;  // That a block stores in one.

  // Factors.
  float shared_writes;
  float zeros_read;     // Beside a row that is read.
  float straddling;     // Added to a request that straddles cache lines.
  float part_sectors;   // And to one that may straddle sectors.
  float not_multicast;  // Beside a request that is.
  float part_sectors_read;
  float straddling_received;
  float part_sectors_received;
  float part_sectors_stored;
  float straddling_written;
  float part_sectors_written;
  float straddling_merged;  // Requests that straddle merge less.
  float merged_in_cluster;  // So do a cluster's, whose blocks' tiles differ.
  float unaligned_store;
  float unaligned_swapped_store;
  float deferred_store_seen;
  float first_requests;      // Of a k-tile's, those that the first k-tile waits for.
  float first_by_threads;    // The same, where threads load.
  float between_per_k_tile;  // A tile's last k-tile ends before its stores begin.
};

// Of the warp-level families' tile cost. They come from a few timings, and fitting leaves them.
struct WarpConstants {
  float simt_arithmetic;
  float arithmetic;
  float simt_contention;
  float f64_contention;
  float contention;
  float per_warp;
  float per_loaded_byte;
  float per_transposed_byte;
  float per_unaligned_element;
  float simt_alone;
  float alone;
  float simt_barrier;
  float barrier;
  float simt_load_latency;
  float load_latency;
  float between_tiles;
  float per_stored_byte;
  float per_unaligned_byte;
  float tile_wait;
  float per_byte_of_thread;
  float launch;
  float stream_ends;
  float uneven_warps;
  float waits;
  float tail;
  float reads;
  float writes;
  float per_cache_read;
  float cache_contention;
  float second_kernel;
  float second_kernel_per_byte;
  float in_memory;
  float in_memory_per_byte;
  float in_memory_per_byte_read;
  float last_stores;
  float first_loads;
  float memory_contention;
  float x0;
  float x1;
  float x2;
  float x3;
};

// Of the skinny algorithm.
struct SkinnyConstants {
  float set_up;
  float per_turn;
  float per_copy;
  float per_unaligned_copy;
  float per_k_block;
  float per_read;
  float per_mma_read;
  float per_conversion;
  float per_multiply_add;
  float per_mma;
  float per_fp8_mma;
  float mma_tail;
  float per_step;
  float per_step_read;
  float finish;
  float per_accumulator;
  float per_round;
  float per_addition;
  float per_store;
  float per_unaligned_store;
  float per_wavefront;
  float per_mma_wavefront;
  float mixed_layouts;
  float per_staged_word;
  float per_copied_byte;
  float simt_arithmetic;
  float mma_arithmetic;
  float per_issue;
  float lone_instruction;
  float lone_arithmetic;
  float barrier;
  float between_blocks;
  float load_latency;
  float per_cache_byte;
  float per_cut_byte;
  float per_cache_line;
  float per_stored_byte;
  float per_stored_run;
  float cache_contention;
  float reads;
  float writes;
  float read_run;
  float straddling_run;
  float read_apart;
  float written_run;
  float cut_cache_line;
  float cut_sector;
  float uneven;
  float ends;
  float launch;
  float late_launch;
  float late_set_up;
  float crowding;
  float per_block;
  float lost_to_clusters;
  float in_cluster;
  float in_cluster_per_slice;
  float in_cluster_per_step;
  float in_cluster_per_read;
  float second_kernel;
  float second_kernel_per_slice;
  float second_kernel_per_byte;
  float per_read_of_shared;
  float per_distinct_wavefront;
  float f64_mma_arithmetic;
  float f64_arithmetic;
  float hot_tiles;
  float per_reader_of_line;
  float crowding_of_clusters;
  float most_crowding;
  float lone_shared;
  float lone_block;
  float lone_ends;
  float late_ends;
  float contention;
  float x0;
  float x1;
  float x2;
  float x3;
  float x4;
  float x5;
  float x6;
  float x7;
};

struct CalibrationConstants {
  float reads;
  float writes;
  float launch;
  float contention;
  float factor;
  float x0;
  float x1;
  float x2;
  float x3;
  float x4;
  float x5;
  float x6;
  float x7;
  float x8;
  float x9;
};

// Of the coarse model, fitted to keep the full model's choice among the finalists.
struct CoarseConstants {
  // Cycles.
  float per_read;       // Of an element from the cache, if all SMs read.
  float per_received;   // And if none of the others do.
  float per_unaligned;  // Of a whole tile that threads load.
  float per_copied;     // The same, where its lines are whole words.
  float unaligned_k_tile;
  float per_k_tile;
  float k_tile_sharing_both;  // Operands, in a cluster.
  float per_tile;
  float per_result;
  float per_accumulator;
  float per_busy;
  float wait_for_room;
  float lone_start;
  float per_cut;  // For a byte of D, divided by a cluster's side.
  float split;
  float split_of_cluster;
  float split_per_accumulator;
  float split_per_used;    // An accumulator that lies within D.
  float split_per_result;  // Of an SM's share of D.
  float prefilter_per_read;
  float prefilter_per_accumulator;
  float prefilter_split;

  // Factors.
  float part_sectors;
  float first_read;  // Of a k-tile's reads.
  float zeros;       // The same, for the part of the last k-tile beyond k.
  float prefilter_unaligned;
  float prefilter_narrowing;
  float merging_reach;
  float straddled_reach;
  float reach_in_cluster;
  float uneven;
  float contention;
  float split_k_tiles;

  // The coarse model errs alike on a kernel's plans, so each that is taken sets the others back.
  float setback;
};

struct FittedConstants {
  GridConstants grid;
  WgmmaConstants wgmma;
  WarpConstants warp;
  SkinnyConstants skinny;
  CalibrationConstants calibration;
  CoarseConstants coarse;
};

// Only the H100 has been fitted, so its values serve every GPU.
inline constexpr FittedConstants kFitted{
#include "runtime/heuristics/h100.inc"
};

inline constexpr const GridConstants& kGridFit = kFitted.grid;
inline constexpr const WgmmaConstants& kWgmmaFit = kFitted.wgmma;
inline constexpr const WarpConstants& kWarpFit = kFitted.warp;
inline constexpr const SkinnyConstants& kSkinnyFit = kFitted.skinny;
inline constexpr const CalibrationConstants& kCalibrationFit = kFitted.calibration;
inline constexpr const CoarseConstants& kCoarseFit = kFitted.coarse;

}  // namespace tilewright
