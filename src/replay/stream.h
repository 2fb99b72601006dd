#pragma once

#include <deque>

#include "replay/byte_log.h"
#include "spaces/batch.h"
#include "spaces/steps.h"

namespace reverie {

/// The slots of one environment copy or one data set, stored in order in a byte log, with an index
/// of their episodes. A slot keeps its number for as long as it is stored.
///
/// A slot's bytes are its reward, `first`, `terminal`, the observation and then the action. The
/// action comes last so that the newest slot, which has no action yet, is completed by appending.
class Stream {
 public:
  explicit Stream(Spaces spaces, ByteLog byte_log = {});

  /// Starts a slot for one row of `steps`. Unless the step starts an episode, first completes the
  /// previous slot with this environment copy's row of `actions`.
  void add(const Steps& steps, int64_t row, const Arrays& actions);
  /// Appends complete slots from a batch that has one sequence.
  void extend(const Batch& slots);

  const Spaces& spaces() const { return spaces_; }
  /// Stored slots are [begin, end).
  int64_t begin() const { return starts_.empty() ? end_ : starts_.front(); }
  int64_t end() const { return end_; }
  int64_t episodes() const { return std::ssize(starts_); }
  /// Returns the number of stored actions. Every slot has one, except the last slot of an episode.
  int64_t steps() const { return end() - begin() - episodes(); }

  struct Episode {
    int64_t begin;
    int64_t end;
  };
  Episode episode_at(int64_t slot) const;
  /// Returns the slot that holds stored action number `step`, counted from 0.
  int64_t slot_of_step(int64_t step) const;

  /// Forgets the slots before `slot`, which must be stored.
  void drop_before(int64_t slot);

  /// Copies `count` slots into consecutive steps of one sequence, starting at the flat `index`.
  void copy(int64_t slot, int64_t count, Batch& to, int64_t index) const;
  /// These two do not read the observation. `copy_action` needs a slot that has an action.
  void copy_action(int64_t slot, Arrays& to, int64_t row) const;
  float reward(int64_t slot) const;

  /// Returns the checksum of the slots from `first` on, continuing from the checksum `before`.
  int64_t checksum_from(int64_t first, int64_t before) const;

  /// Saves or restores the stream. The byte log must have a disk.
  void serialize(const Archive& archive);
  /// Deletes the data on disk that `checkpoint`, and so every later checkpoint, does not need.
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
