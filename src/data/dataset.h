#pragma once

#include "data/episodes.h"
#include "data/raw_dataset.h"

namespace reverie::data {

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
