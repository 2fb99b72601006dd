#pragma once

#include "config/config.h"
#include "config/setting.h"

namespace reverie {

/// Returns every setting, bound to its member of `config`. This one table drives the parsing of
/// files and arguments, the help and the saved config.
std::vector<Setting> settings_of(Config& config);

/// Returns what the setting is for if it has no effect in this kind of run, and otherwise nothing.
std::optional<std::string_view> why_unused(const Setting& setting, const Config& config);

/// Throws InputError for settings that are each within their range, but do not go together.
void check_combinations(const Config& config);

/// Returns the values of the settings that have the trait, by name.
Json values_with(uint32_t trait, Config config);

/// Converts an RLlib experiment file to settings. Such a file has one name, with `env`, `run`,
/// `stop` and `config` under it. Any other document is returned unchanged.
Json from_experiment(Json document, const std::string& source);

/// Translates one of RLlib's setting names to ours, and may convert `value` to match. Other names
/// are returned unchanged. Throws InputError, with what to use instead, for settings of RLlib and
/// Stable-Baselines3 that do not apply here.
std::string canonical_name(const std::string& name, Json& value);

}  // namespace reverie
