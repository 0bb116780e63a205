// The host half of the wgmma family.
#include <bit>

#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"
#include "runtime/families/repack.hpp"
#include "runtime/families/tensor_map.hpp"
#include "runtime/families/wgmma_pace.hpp"
#include "runtime/families/wgmma_stages.hpp"

namespace tilewright::wgmma {
namespace {

// Whatever its types, an instruction takes a cycle for every two of its columns.
float products_per_cycle(const tw_kernel& kernel, const Device& /*device*/) {
  const float products = kernel.arithmetic == TW_ARITHMETIC_TF32X3 ? 3 : 1;
  return static_cast<float>(2 * kSlabM * kernel.instruction.k) / products;
}

bool splits_in_cluster(const KernelEntry& entry) { return policy_of(entry).splits_in_cluster; }

// Each tf32 part of a split operand is an element to TMA, as is each byte of bits. `operand` has k
// along its columns.
Matrix as_stored(Matrix operand) {
  if (operand.type == TW_B1) {
    for (int64_t* bits : {&operand.columns, &operand.ld, &operand.batch_stride}) {
      *bits = operand.bytes(*bits);
    }
    operand.type = TW_U8;
  }
  if (operand.split) operand.columns = 2 * round_up<int64_t>(operand.columns, kPartsInRun);
  return operand;
}

// How the blocks of a call divide an operand.
struct Division {
  int side;     // Of a tile.
  int boxes;    // That a cluster loads of a panel.
  int readers;  // Clusters that read a tile.
};

// `operand` has the tiles' side along its rows.
Loading plan_loads(OperandMaps& maps, const Matrix& operand, const OperandTile& tile,
                   Division division) {
  const auto [side, boxes, readers] = division;
  const auto rows = static_cast<int>(operand.rows);
  const int last_start = (rows - 1) / side * side;
  const Cut inner = tile.cut(lesser(side, rows), boxes);
  const Cut last = tile.cut(rows - last_start, boxes);

  // The first map has the boxes that are needed most, and the others exist only if theirs differ.
  const Cut usual = tile.k_major || inner.panels == 1 ? inner : tile.cut(tile.side, boxes);
  const auto encode_for = [&](const Cut& cut, int map) {
    return encode(maps.of[map], operand, {tile.swizzle, cut.box_rows}, cut.last_box_bytes);
  };
  const auto portion = [&](const Cut& cut, int spare_map) {
    const bool is_usual =
        cut.box_rows == usual.box_rows && cut.last_box_bytes == usual.last_box_bytes;
    if (!is_usual) encode_for(cut, spare_map);
    return Portion{cut.panels, cut.box_rows, cut.bytes, is_usual ? 0 : spare_map};
  };
  const Portion of_inner = portion(inner, 1);
  return {.use = encode_for(usual, 0),
          .last_start = last_start,
          .turns = static_cast<int>(std::bit_floor<unsigned>(lesser(readers, kEarlySteps))),
          .inner = of_inner,
          .last = last.bytes == inner.bytes ? of_inner : portion(last, 2)};
}

void launch(const KernelEntry& entry, const Problem& problem, const Tiling& tiling,
            const Schedule& schedule, const Partials& partials, const Queue& queue) {
  const tw_kernel& kernel = entry.description;
  const Policy& policy = policy_of(entry);
  Grid grid = grid_of(entry, tiling.blocks(), schedule);
  grid.persistent = true;
  const Launcher launcher(grid, queue);

  Params params{.schedule = schedule,
                .cluster = {tiling.cluster.m, tiling.cluster.n},
                .width = policy.swap ? tiling.tile.m : tiling.tile.n,
                .stages = stages_of(entry, problem, tiling),
                .output = problem.output(),
                .partials = partials,
                .a_source = problem.a.source(),
                .b_source = problem.b.source(),
                .k = static_cast<int>(problem.k()),
                .lines_are_words = problem.operands_are_made_of(kWordBytes)};
  auto& [of_a, of_b] = params.loading;
  if (kernel.alignment >= 16) {
    of_a = plan_loads(
        params.maps[0], as_stored(problem.a), tile_of_a(kernel, policy),
        {tiling.tile.m, policy.a_boxes * tiling.cluster.n, static_cast<int>(tiling.along_n)});
    of_b = plan_loads(
        params.maps[1], as_stored(problem.b.transposed()), tile_of_b(kernel, policy),
        {tiling.tile.n, policy.b_boxes * tiling.cluster.m, static_cast<int>(tiling.along_m)});
  }
  const Panels chunk{policy.chunk_swizzle, policy.chunk_n};
  const Matrix stored = storable_part(problem.d);
  params.c = encode(params.c_map, problem.c, chunk, chunk.swizzle);
  params.d = encode(params.d_map, stored, chunk, chunk.swizzle);
  if (const int rest = params.width % (policy.swap ? policy.chunk_m : policy.chunk_n)) {
    encode(params.d_rest_map, stored, {chunk.swizzle, policy.swap ? chunk.rows : rest},
           policy.swap ? static_cast<int>(stored.bytes(rest)) : chunk.swizzle);
  }

  // A matrix that streams through the cache should leave it to the others. Small ones may be
  // wanted again by the next kernel, and a line of D that two tiles share must wait for both.
  const int64_t cache = queue.device->cache_bytes;
  of_a.use.used_once = tiling.along_n == 1 && problem.a.size_bytes() > cache / 4;
  of_b.use.used_once = tiling.along_m == 1 && problem.b.size_bytes() > cache / 4;
  params.c.used_once = params.d.used_once = problem.c.data != problem.d.data &&
                                            problem.d.size_bytes() > cache &&
                                            problem.d.aligned_to(kCacheLineBytes);
  launcher.launch(&params);
}

}  // namespace

const Family kFamily{.products_per_cycle = products_per_cycle,
                     .pace = pace,
                     .splits_in_cluster = splits_in_cluster,
                     .launch = launch,
                     .repack = repack};

}  // namespace tilewright::wgmma
