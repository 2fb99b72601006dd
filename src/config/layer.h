#pragma once

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "config/config.h"

namespace reverie {

constexpr int64_t kConfigVersion = 1;

/// The values that one preset, file or command line gives, by their settings' full names.
using Layer = std::map<std::string, Json>;

// These parse a YAML document or key=value strings. They throw InputError for an unknown name.
Layer layer_of(const Json& document, const std::string& source);
Layer layer_of(const std::vector<std::string>& assignments);

/// Applies a layer in the order of the settings table, so the order it was written in is
/// irrelevant.
void apply_layer(const Layer& layer, Config& config);

}  // namespace reverie
