#pragma once

#include <deque>

#include "core/experience.h"

namespace reverie {

/// One environment's slots, in order: append-only chunks and an index of episodes. A slot keeps
/// its number for as long as it is stored.
class Stream {
 public:
  static constexpr int64_t kChunkSlots = 256;

  explicit Stream(Spaces spaces) : spaces_(std::move(spaces)) {}

  void start_episode(const Arrays& observation);
  /// Completes the newest slot with its action, and opens the slot that this led to.
  void append(const Arrays& action, const Step& step);

  /// Stored slots are [begin, end).
  int64_t begin() const { return starts_.empty() ? end_ : starts_.front(); }
  int64_t end() const { return end_; }
  int64_t episodes() const { return std::ssize(starts_); }
  /// Actions stored: every slot has one but the last of each episode.
  int64_t steps() const { return end() - begin() - episodes(); }

  struct Episode {
    int64_t begin;
    int64_t end;
  };
  Episode episode_at(int64_t slot) const;

  /// Forgets the slots before `slot`, which must be stored.
  void drop_before(int64_t slot);

  /// Copies all of a slot but its `first` flag.
  void copy(int64_t slot, Batch& to, int64_t index) const;

  static size_t slot_bytes(const Spaces& spaces);

 private:
  void open_slot(const Step& step);

  Spaces spaces_;
  std::deque<Batch> chunks_;
  int64_t dropped_chunks_ = 0;
  std::deque<int64_t> starts_;
  int64_t end_ = 0;
};

}  // namespace reverie
