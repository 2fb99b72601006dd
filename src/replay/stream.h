#pragma once

#include <deque>

#include "replay/byte_log.h"
#include "spaces/batch.h"
#include "spaces/steps.h"

namespace reverie {

/// Slots in order on a byte log, with an index of their episodes: one environment's, or a data
/// set's. A slot keeps its number for as long as it is stored.
///
/// A slot's bytes are its reward, `first`, `terminal`, the observation and then the action. So
/// the newest slot, which has no action yet, is completed by appending.
class Stream {
 public:
  explicit Stream(Spaces spaces, ByteLog byte_log = {});

  /// Opens a slot for one row of `steps`. Unless that starts an episode, it first completes the
  /// newest slot with its copy's row of `actions`.
  void add(const Steps& steps, int64_t row, const Arrays& actions);
  /// Adds whole slots from a batch of one row.
  void extend(const Batch& slots);

  const Spaces& spaces() const { return spaces_; }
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
  /// The slot of one of the stored actions, counted from 0.
  int64_t slot_of_step(int64_t step) const;

  /// Forgets the slots before `slot`, which must be stored.
  void drop_before(int64_t slot);

  /// Copies `count` slots to `index` of the batch and to the steps that follow it in its row.
  void copy(int64_t slot, int64_t count, Batch& to, int64_t index) const;
  /// These two read no observation. The first needs a slot that has an action.
  void copy_action(int64_t slot, Arrays& to, int64_t row) const;
  float reward(int64_t slot) const;

  /// Of the slots from `first` on, going on from the checksum of what came `before`.
  int64_t checksum_from(int64_t first, int64_t before) const;

  /// Both need a byte log with a disk. The second drops what a checkpoint that `serialize` wrote,
  /// and so any later one, does not need.
  void serialize(const Archive& archive);
  void discard_before(const Archive& checkpoint) const;

  static int64_t slot_bytes(const Spaces& spaces);

 private:
  void put(const Space& space, const Arrays& values, int64_t row);

  Spaces spaces_;
  int64_t slot_bytes_;
  ByteLog byte_log_;
  std::deque<int64_t> starts_;
  int64_t end_ = 0;
};

}  // namespace reverie
