// Set-up that is done once for each key, such as a device, by whichever thread comes first.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>

namespace tilewright {

template <class Key, class Value>
class OncePer {
 public:
  // If `make` fails, the next call tries again. It may wait for a GPU, so other keys do not wait
  // for it. Keys that are used in turn are found faster if they have different hashes.
  template <class Make>
  const Value& get(const Key& key, Make make, size_t hash = 0) {
    // A value never changes once it is made, so the latest needs no lock.
    std::atomic<const Entry*>& latest_of_hash = latest_[hash % latest_.size()];
    const Entry* latest = latest_of_hash.load(std::memory_order_acquire);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only one with a value is stored.
    if (latest && latest->first == key) return *latest->second.value;

    Entry& entry = entry_of(key);
    Slot& slot = entry.second;
    const std::scoped_lock lock(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    latest_of_hash.store(&entry, std::memory_order_release);
    return *slot.value;
  }

  template <class Visit>
  void for_each(Visit visit) {
    const std::scoped_lock lock(mutex_);
    for (auto& [key, slot] : slots_) {
      const std::scoped_lock slot_lock(slot.mutex);
      if (slot.value) visit(*slot.value);
    }
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  using Entry = std::pair<const Key, Slot>;

  Entry& entry_of(const Key& key) {
    const std::scoped_lock lock(mutex_);
    return *slots_.try_emplace(key).first;
  }

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
  std::array<std::atomic<const Entry*>, 127> latest_{};  // A prime, since addresses are hashes.
};

}  // namespace tilewright
