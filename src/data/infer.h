#pragma once

#include "data/recording.h"

namespace reverie::data {

/// The spaces that a recording's values belong to: its environment's, those that its files
/// declare, or else ones that fit its values. Every observation has a reading, and every action
/// has finite bounds. Parts that are ignored are left out.
Layouts layouts_of(const Recording& recording, const Config& config);

}  // namespace reverie::data
