#pragma once

#include "data/recording.h"

namespace reverie::data {

/// Whatever suggests that the data will not teach what its user expects, each with the settings
/// that mend it.
std::vector<std::string> diagnose(const Recording& recording, const Config& config);

}  // namespace reverie::data
