// The reasons that docs/api.md gives for refusing a product whose arguments are right.
#pragma once

#include <vector>

#include "testbed/case.hpp"

namespace tilewright::test {

struct Excuse {
  const char* reason;
  tw_status status;
  const char* words;  // Of the message.
};

// What a GPU offers. An H100 has it all.
struct Amenities {
  int64_t largest_cluster = 8;
  bool has_memory_pools = true;
};

inline bool forces_split(const Case& product) {
  return product.split > TW_SPLIT_NONE || product.split_count > 1;
}

// The blocks of the cluster that the case's plan asks for, to share loads or to split k.
int64_t blocks_asked(const tw_kernel& kernel, const Case& product);

// Empty if the library must run the case.
std::vector<Excuse> excuses_for(const tw_kernel& kernel, const Case& product, Amenities gpu);

}  // namespace tilewright::test
