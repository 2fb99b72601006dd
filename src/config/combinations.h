#pragma once

#include "config/config.h"

namespace reverie {

/// Throws InputError for settings that are each within their range, but do not go together.
void check_combinations(const Config& config);

}  // namespace reverie
