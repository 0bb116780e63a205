// Set-up that is done once for each key, such as a device, by whichever thread comes first.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

namespace tilewright {

template <class Key, class Value>
class OncePer {
 public:
  // If `make` fails, the next call tries again. It may wait for a GPU, so other keys do not wait
  // for it.
  template <class Make>
  const Value& get(const Key& key, Make make) {
    // A value never changes once it is made, so the latest needs no lock.
    const Entry* latest = latest_.load(std::memory_order_acquire);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only one with a value is stored.
    if (latest && latest->first == key) return *latest->second.value;

    Entry& entry = entry_of(key);
    Slot& slot = entry.second;
    const std::scoped_lock lock(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    latest_.store(&entry, std::memory_order_release);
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
  std::atomic<const Entry*> latest_ = nullptr;
};

}  // namespace tilewright
