// Set-up that is done once for each key, such as a device, by whichever thread comes first.
#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace tilewright {

// Make it with `new` and never delete it: other threads may still call while the program exits.
template <class Key, class Value>
class OncePer {
 public:
  // If `make` fails, the next call tries again. It may wait for a GPU, so other keys do not wait
  // for it.
  template <class Make>
  const Value& get(const Key& key, Make make) {
    Slot& slot = slot_of(key);
    const std::scoped_lock lock(slot.mutex);
    return slot.value ? *slot.value : slot.value.emplace(make());
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Slot& slot_of(const Key& key) {
    const std::scoped_lock lock(mutex_);
    return slots_[key];
  }

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
};

}  // namespace tilewright
