#include "testbed/excuses.hpp"

#include <algorithm>

#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

int64_t blocks_sharing_loads(const tw_kernel& kernel, const Case& product) {
  const tw_shape cluster = product.cluster.value_or(kernel.cluster);
  return std::max(cluster.m * cluster.n, kernel.cluster.m * kernel.cluster.n);
}

}  // namespace

int64_t blocks_asked(const tw_kernel& kernel, const Case& product) {
  if (product.split != TW_SPLIT_CLUSTER) return blocks_sharing_loads(kernel, product);
  return product.split_count == 0 ? 2 : product.split_count;
}

std::vector<Excuse> excuses_for(const tw_kernel& kernel, const Case& product, Amenities gpu) {
  const int64_t room =
      std::min(gpu.largest_cluster, product.sm_limit == 0 ? INT64_MAX : product.sm_limit);
  const int64_t sharing = blocks_sharing_loads(kernel, product);
  const bool lacks_scratch =
      product.workspace ? product.workspace_share < 1 : !gpu.has_memory_pools;
  const tw_status of_kernel = product.automatic ? TW_NO_KERNEL : TW_UNSUPPORTED;

  std::vector<Excuse> excuses;
  if (sharing > room) excuses.push_back({"no room for the cluster", of_kernel, "cluster"});
  if (product.split == TW_SPLIT_CLUSTER && product.split_count != 1 &&
      (!must_split_in_cluster(kernel) || sharing > 1 || blocks_asked(kernel, product) > room)) {
    excuses.push_back({"cannot split in that cluster", TW_UNSUPPORTED, "cannot split"});
  }
  if (lacks_scratch && forces_split(product)) {
    excuses.push_back({"too little scratch to split", TW_WORKSPACE_TOO_SMALL,
                       is_skinny(kernel) ? "plan needs a workspace" : " split in "});
  }
  if (lacks_scratch && is_tiled(kernel)) {
    excuses.push_back({"too little scratch to repack",
                       product.automatic ? TW_NO_KERNEL : TW_WORKSPACE_TOO_SMALL, ", so sm"});
  }
  return excuses;
}

}  // namespace tilewright::test
