#pragma once

#include <optional>

#include "base/files.h"
#include "base/json.h"
#include "config/config.h"

namespace reverie {

/// The layers that go over the defaults, in the order that they apply.
struct ConfigLayers {
  std::vector<std::string> presets;
  std::optional<Path> file;
  std::vector<std::string> assignments;  // key=value
  std::optional<std::string> env;
  std::vector<std::string> data;
};

/// Throws InputError for any wrong name, value or combination. The presets' stop conditions
/// apply only if the other layers give none, their target only on their own task, and their other
/// settings only where they have a use.
Config load_config(const ConfigLayers& layers);
/// With what its presets ask for if the observation has an image.
Config for_observation(Config config, const Space& observation);

/// With the changes of `evaluation_config` made.
Config for_evaluation(Config config);

/// Both hold every setting.
Json config_to_json(Config config);
std::string config_to_yaml(Config config, bool with_help = false);

// What a run has stored is taken as it stands, whatever the defaults have become since.

/// Errors name `source`.
Config stored_config(const Json& json, const std::string& source);
Config stored_config(const Path& file);
/// A stop condition among the assignments replaces all the old ones.
Config with_changes(const Config& stored, const std::vector<std::string>& assignments);

/// Throws InputError for a setting that has no use in this kind of run, unless it has its default,
/// or the value that it has in `stored`.
void check_all_used(Config config, const Json& stored);

/// Throws InputError if a run could not read it back.
void check_size(const Config& config);

/// `name=text`, whatever is in the text.
std::string assignment(const std::string& name, const std::string& text);

/// The full names of the settings that the assignments give.
std::vector<std::string> names_in(const std::vector<std::string>& assignments);

}  // namespace reverie
