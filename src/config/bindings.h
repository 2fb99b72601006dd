#pragma once

#include "config/config.h"
#include "config/setting.h"

/// Bindings for the settings that have a syntax of their own.
namespace reverie::kind {

/// Binds a mapping. New entries are merged with those of earlier layers, and null removes them all.
Binding mapping(std::map<std::string, std::string>& arguments, const std::string& example);
/// A prefix that marks a key of `env_config` as a dotted path to a nested entry.
constexpr std::string_view kNested = "!at ";
Binding env_arguments(EnvConfig& arguments);
/// Binds model_size. Setting it clears the model.* overrides of earlier layers, so that the model
/// really has the named size.
Binding model_size(Config& config);
Binding recipe(int64_t& year);
Binding column_map(DataConfig& data);
Binding device(std::string& name);
Binding episodes_or_auto(std::optional<int64_t>& episodes);
Binding control_rate(std::optional<double>& rate);
/// Binds evaluation_config, whose keys are `control_rate`, `env_config` or paths in `env_config`.
Binding evaluation_changes(std::map<std::string, std::string>& changes);
Binding discount(Config& config);
Binding target_return(StopConfig& stop);

}  // namespace reverie::kind
