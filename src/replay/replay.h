#pragma once

#include <algorithm>
#include <vector>

#include "base/random.h"
#include "replay/shared_disk.h"
#include "replay/stream.h"

namespace reverie {

struct ReplayOptions {
  /// Where the buffer is saved, and where the oldest steps go once it exceeds `memory_bytes`.
  std::optional<Path> folder;
  double memory_bytes = std::numeric_limits<double>::infinity();
  /// Recorded episodes that are sampled along with the collected ones, and are never evicted.
  std::shared_ptr<const Stream> demonstrations;
  double least_share = 0;  // The minimum fraction of draws that come from the demonstrations.
  // The first stream's index among the streams of all learners. Streams are saved under that index.
  int64_t first_stream = 0;
  // Whether the streams share one set of files. A restored buffer keeps the layout it was saved in.
  bool shares_files = false;
};

/// The replay buffer. Holds up to `capacity` steps from environment copies that step together.
class Replay {
 public:
  Replay(const Spaces& spaces, int64_t streams, int64_t capacity,
         const ReplayOptions& options = {});

  /// Appends each step to its environment copy's stream. `actions` has one row per copy; the row is
  /// not used if the step starts an episode.
  void add(const Steps& steps, const Arrays& actions = {});

  /// Samples `rows` sequences of `steps` slots. Each sequence starts at a uniformly drawn step and
  /// runs to the end of that episode. More episodes, drawn the same way, then follow from their
  /// beginnings until the sequence is full. The buffer must hold at least one step.
  Batch sample(int64_t steps, int64_t rows, Rng& rng) const {
    return sample_rows(steps, {.count = rows}, rng);
  }
  /// Returns only the sequences in the slice `rows` of a larger sample.
  Batch sample_rows(int64_t steps, Slice rows, Rng& rng) const;

  // The building blocks of `sample`, for use by other samplers.
  Batch empty_batch(int64_t steps, int64_t rows) const;
  struct Place {
    const Stream* stream;
    int64_t slot;
  };
  Place draw_step(Rng& rng) const;
  bool is_demonstration(Place place) const { return place.stream == demonstrations_.get(); }
  /// Consecutive slots of one episode within one sequence of a batch, from the flat `index` on.
  struct Piece {
    Place start;
    int64_t count;
    int64_t index;
  };
  /// Fills sequence `row` of the batch from `start` on, and returns its pieces. A negative `row`
  /// consumes the same random draws but writes nothing.
  std::vector<Piece> fill_row(Place start, Batch& batch, int64_t row, Rng& rng) const;

  /// Returns all stored slots, or `most` evenly spaced slots if there are more.
  CalibrationBatch calibration_batch(int64_t most) const;

  /// These two work like Stream's, and need `ReplayOptions::folder`. On restoring, a stream that is
  /// missing from the archive stays empty.
  void serialize(const Archive& archive);
  void discard_before(const Archive& checkpoint) const;

  /// Neither `steps` nor `episodes` counts the demonstrations.
  int64_t steps() const { return steps_; }
  int64_t episodes() const { return ends_.empty() ? 0 : ends_.back() - steps_; }

  const Spaces& spaces() const { return spaces_; }
  std::span<const Stream> streams() const { return streams_; }
  /// Returns the groups of consecutive streams that share their files.
  std::vector<Slice> file_groups() const;
  /// Returns the name under which a stream is saved.
  std::string name_of(size_t stream) const;

 private:
  int64_t slots() const;
  /// Returns the demonstrations' fraction of all stored steps.
  double share_shown() const;
  /// Returns the demonstrations' fraction of the draws.
  double share_drawn() const { return std::max(share_shown(), options_.least_share); }
  /// Returns the stream and slot at `index`, counting through the slots of all streams in turn.
  Place locate(int64_t index) const;
  void evict();
  void count_slots();
  void open_streams();
  void share_files(Slice streams);
  void restore_shared_files(const Archive& archive);

  Spaces spaces_;
  ReplayOptions options_;
  std::vector<Stream> streams_;
  Shape ends_;                            // The cumulative slot count at each stream's end.
  std::map<int64_t, SharedDisk> shared_;  // By the first stream's number.
  std::shared_ptr<const Stream> demonstrations_;
  int64_t capacity_;
  int64_t steps_ = 0;
};

}  // namespace reverie
