#pragma once

#include <algorithm>
#include <vector>

#include "base/random.h"
#include "replay/shared_disk.h"
#include "replay/stream.h"

namespace reverie {

struct ReplayOptions {
  /// Where it is saved, and where the oldest lies if there is more than `memory_bytes`.
  std::optional<Path> folder;
  double memory_bytes = std::numeric_limits<double>::infinity();
  /// Recorded episodes that are sampled with the rest, and never leave.
  std::shared_ptr<const Stream> demonstrations;
  double least_share = 0;    // That they have of the draws, however much else is stored.
  int64_t first_stream = 0;  // Its number among all the learners' streams, which it is saved under.
  bool shares_files =
      false;  // Among its streams, unless it is restored from a replay that did not.
};

/// The experience of several environments that step together, up to `capacity` actions.
class Replay {
 public:
  Replay(const Spaces& spaces, int64_t streams, int64_t capacity,
         const ReplayOptions& options = {});

  /// Each copy has a stream, and a row of `actions` unless it starts an episode.
  void add(const Steps& steps, const Arrays& actions = {});

  /// Each row starts at a uniformly drawn step and runs to the end of its episode. Episodes drawn
  /// the same way then follow from their beginnings, until the row is full. Needs a stored step.
  Batch sample(int64_t steps, int64_t rows, Rng& rng) const {
    return sample_rows(steps, {.count = rows}, rng);
  }
  /// Those rows of a larger sample.
  Batch sample_rows(int64_t steps, Slice rows, Rng& rng) const;

  // The parts of that, for other ways to sample.
  Batch empty_batch(int64_t steps, int64_t rows) const;
  struct Place {
    const Stream* stream;
    int64_t slot;
  };
  Place draw_step(Rng& rng) const;
  bool is_demonstration(Place place) const { return place.stream == demonstrations_.get(); }
  /// Slots of one episode, as they lie in a batch from `index` down a row.
  struct Piece {
    Place start;
    int64_t count;
    int64_t index;
  };
  /// A negative row only uses up its draws.
  std::vector<Piece> fill_row(Place start, Batch& batch, int64_t row, Rng& rng) const;

  /// All the stored slots, or evenly spaced ones if there are more than `most`.
  CalibrationBatch calibration_batch(int64_t most) const;

  /// As a Stream's. Both need a folder. A stream that the archive lacks stays empty.
  void serialize(const Archive& archive);
  void discard_before(const Archive& checkpoint) const;

  /// Neither counts the demonstrations.
  int64_t steps() const { return steps_; }
  int64_t episodes() const { return ends_.empty() ? 0 : ends_.back() - steps_; }

  const Spaces& spaces() const { return spaces_; }
  std::span<const Stream> streams() const { return streams_; }
  /// The streams, as they share their files.
  std::vector<Slice> file_groups() const;
  /// That a stream is saved under.
  std::string name_of(size_t stream) const;

 private:
  int64_t slots() const;
  /// The demonstrations' share of all the steps, and of those that are drawn.
  double share_shown() const;
  double share_drawn() const { return std::max(share_shown(), options_.least_share); }
  /// Counts through all the streams' slots.
  Place locate(int64_t index) const;
  void evict();
  void count_slots();
  void open_streams();
  void share_files(Slice streams);
  void restore_shared_files(const Archive& archive);

  Spaces spaces_;
  ReplayOptions options_;
  std::vector<Stream> streams_;
  Shape ends_;                            // Of each stream's slots, when all are counted through.
  std::map<int64_t, SharedDisk> shared_;  // By the first stream's number.
  std::shared_ptr<const Stream> demonstrations_;
  int64_t capacity_;
  int64_t steps_ = 0;
};

}  // namespace reverie
