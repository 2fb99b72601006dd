#pragma once

#include <optional>

#include "core/config.h"
#include "core/files.h"
#include "core/json.h"

namespace reverie {

/// The layers that go over the defaults, in the order that they apply.
struct ConfigLayers {
  std::vector<std::string> presets;
  std::optional<Path> file;
  std::vector<std::string> assignments;  // key=value
  std::optional<std::string> env;
  std::vector<std::string> data;
  bool new_stop_replaces = false;  // A stop condition among the assignments clears the file's.
};

/// Throws InputError for any wrong name, value or combination. The presets' stop conditions
/// apply only if the other layers give none, and their other settings only where they have a use.
Config load_config(const ConfigLayers& layers);

/// Both hold every setting.
Json config_to_json(Config config);
std::string config_to_yaml(Config config, bool with_help = false);

/// Errors name `source`.
Config config_from_json(const Json& json, const std::string& source);

}  // namespace reverie
