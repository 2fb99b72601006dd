#pragma once

#include "data/raw_dataset.h"

namespace reverie::data {

/// The spaces that a recording's values belong to: its environment's, those that its files
/// declare, or else ones that fit its values. Every observation has a reading, and every action
/// has finite bounds. Parts that are ignored are left out.
GymSpaces layouts_of(const RawDataset& raw, const Config& config);

}  // namespace reverie::data
