#pragma once

#include "data/raw_dataset.h"
#include "replay/stream.h"

namespace reverie::data {

/// Episodes in the agent's fields and units, ready to be drawn from by several threads at once.
struct Episodes {
  std::shared_ptr<Stream> stream;
  // Only for MARWIL.
  std::vector<float> returns;  // From each slot to its episode's last, discounted.
  double gamma = 0;

  int64_t steps() const { return stream->steps(); }

  /// What the config's algorithm trains on in that update: one learner's share of it.
  Batch batch(const Config& config, int64_t update, int64_t learner = 0) const;
  /// A batch of one step, with `steps` for its rows.
  Batch gather(std::span<const int64_t> steps) const;
  /// Rows [first, first + count) of an endless order that goes through all the steps once in each
  /// epoch, and is shuffled anew for the next.
  Batch shuffled(int64_t first, int64_t count, uint64_t seed) const;
  /// All the steps, or evenly spaced ones if there are more than `most`.
  CalibrationBatch calibration_batch(int64_t most) const;
};

/// A recording, made ready for training. What does not fit in `data.memory_mb` lies in `scratch`.
struct Dataset {
  /// Throws InputError if the algorithm cannot learn from it.
  Dataset(const RawDataset& raw, const Config& config, const Path& scratch);

  Spaces spaces;
  Episodes training;
  Episodes held_out;  // May be empty.
  double memory_bytes = 0;
  /// Of all the steps as the agent gets them, whichever files held them and whichever are held out.
  int64_t checksum = 0;
};

}  // namespace reverie::data
