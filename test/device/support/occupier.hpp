#pragma once

#include <memory>

#include "device/support/support.hpp"

namespace tilewright::test {

// Runs a kernel that keeps SMs from all others, for as long as this lives or ten seconds.
class Occupier {
 public:
  // Returns once it holds them.
  explicit Occupier(int sm_count);
  Occupier(const Occupier&) = delete;
  Occupier& operator=(const Occupier&) = delete;
  ~Occupier();

  [[nodiscard]] bool still_holds() const;

 private:
  Stream stream_ = make_stream();
  // In mapped memory. A block sets its own when it starts, and ends when the host clears it.
  std::unique_ptr<int, decltype(&cudaFreeHost)> flags_{nullptr, cudaFreeHost};
  int sm_count_;
};

}  // namespace tilewright::test
