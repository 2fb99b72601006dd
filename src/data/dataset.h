#pragma once

#include "data/episodes.h"
#include "data/raw_dataset.h"

namespace reverie::data {

/// A data set that is ready for training. Data beyond `data.memory_mb` is stored in `scratch`.
struct Dataset {
  /// Throws InputError if the algorithm cannot learn from the data.
  Dataset(const RawDataset& raw, const Config& config, const Path& scratch);

  Spaces spaces;
  Episodes training;
  Episodes held_out;  // May be empty.
  double memory_bytes = 0;
  /// Covers all steps as the agent receives them. It does not depend on which files held the steps,
  /// or on which episodes are held out.
  int64_t checksum = 0;
};

}  // namespace reverie::data
