#pragma once

#include "config/config.h"
#include "config/setting.h"

namespace reverie {

/// Every setting, bound to its place in `config`. This one table drives files, arguments, help
/// and the saved config.
std::vector<Setting> settings_of(Config& config);

/// For a setting that has no effect in `config`'s kind of run, says what it is for.
std::optional<std::string_view> why_unused(const Setting& setting, const Config& config);

/// Throws InputError for settings that are each within their range, but do not go together.
void check_combinations(const Config& config);

/// The values of the settings that have the trait, by name.
Json values_with(uint32_t trait, Config config);

/// Before a key of `env_config`, this makes it a path with dots.
constexpr std::string_view kNested = "!at ";

/// The settings of an RLlib experiment: a name over `env`, `run`, `stop` and `config`. Any other
/// document stays as it is.
Json from_experiment(Json document, const std::string& source);

/// Our name for one of RLlib's; any other name as it is. Throws InputError for those of RLlib's
/// settings that make no sense here, naming what to use instead.
std::string canonical_name(const std::string& name, Json& value);

}  // namespace reverie
