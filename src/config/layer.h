#pragma once

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "config/config.h"

namespace reverie {

constexpr int64_t kConfigVersion = 1;

/// The values that one preset, file or command line gives, by their settings' full names.
using Layer = std::map<std::string, Json>;

// These throw InputError for a wrong name.
Layer layer_of(const Json& document, const std::string& source);
Layer layer_of(const std::vector<std::string>& assignments);

/// Goes in the table's order, so a layer means the same in whatever order it was written.
void apply_layer(const Layer& layer, Config& config);

}  // namespace reverie
