#pragma once

#include "data/raw_dataset.h"

namespace reverie::data {

/// Whatever suggests that the data will not teach what its user expects, each with the settings
/// that mend it.
std::vector<std::string> diagnose(const RawDataset& raw, const Config& config);

}  // namespace reverie::data
