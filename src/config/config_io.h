#pragma once

#include <optional>

#include "base/files.h"
#include "base/json.h"
#include "config/config.h"

namespace reverie {

/// The sources of settings that override the defaults, in the order that they apply.
struct ConfigLayers {
  std::vector<std::string> presets;
  std::optional<Path> file;
  std::vector<std::string> assignments;  // key=value
  std::optional<std::string> env;
  std::vector<std::string> data;
};

/// Combines the layers into a config. Throws InputError for an invalid name, value or combination.
/// A preset's stop conditions apply only if the other layers give no budget, and its target return
/// only on the preset's own task. Its other settings are skipped where they would have no effect.
Config load_config(const ConfigLayers& layers);
/// Returns the config with the presets' settings for images applied, if the observation has an
/// image.
Config for_observation(Config config, const Space& observation);

/// Returns the config with `evaluation_config` applied.
Config for_evaluation(Config config);

/// These two write out every setting.
Json config_to_json(Config config);
std::string config_to_yaml(Config config, bool with_help = false);

// A run's stored settings keep their values, even if the defaults have changed since.

/// These read a run's stored config. Errors name `source`, or the file.
Config stored_config(const Json& json, const std::string& source);
Config stored_config(const Path& file);
/// Applies key=value changes to a stored config. A new stop condition replaces all the old ones.
Config with_changes(const Config& stored, const std::vector<std::string>& assignments);

/// Throws InputError for a setting that has no effect in this kind of run, unless its value is the
/// default or the one in `stored`.
void check_all_used(Config config, const Json& stored);

/// Throws InputError if the config is too large for a run to read back.
void check_size(const Config& config);

/// Returns `name=text`, with the text quoted so that it is always parsed as a string.
std::string assignment(const std::string& name, const std::string& text);

/// Returns the full names of the settings that the assignments set.
std::vector<std::string> names_in(const std::vector<std::string>& assignments);

}  // namespace reverie
