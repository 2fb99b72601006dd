#pragma once

#include <deque>

#include "replay/byte_log.h"

namespace reverie {

/// A model's states at one stream's newest slots, up to `capacity` of them. Unlike the slots
/// themselves they are rewritten, so they stay in memory and each checkpoint saves them all.
class ContextTable {
 public:
  /// Copies are saved in numbered folders under `folder`.
  ContextTable(int64_t state_bytes, int64_t capacity, Path folder)
      : state_bytes_(state_bytes), capacity_(capacity), folder_(std::move(folder)) {}

  /// Slots that this passes over get zeros. A slot that has left the table stays out.
  void put(int64_t slot, std::span<const std::byte> state);
  /// Empty if the table does not hold the slot.
  std::span<const std::byte> find(int64_t slot) const;
  void drop_before(int64_t slot);

  /// As a Stream's. The first returns false if the copy that it should restore is gone.
  bool serialize(const Archive& archive);
  void discard_before(const Archive& checkpoint) const;

 private:
  int64_t end() const { return begin_ + std::ssize(states_); }
  void read(const ByteLog& byte_log);

  int64_t state_bytes_;
  int64_t capacity_;
  Path folder_;
  int64_t begin_ = 0;
  std::deque<std::vector<std::byte>> states_;
  int64_t copies_ = 0;
};

}  // namespace reverie
