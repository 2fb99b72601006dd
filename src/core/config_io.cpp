#include "core/config_io.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.h"
#include "core/presets.h"
#include "core/scope.h"
#include "core/settings.h"
#include "core/yaml.h"

namespace reverie {
namespace {

constexpr int64_t kFormatVersion = 1;
constexpr size_t kLargestFile = 256 << 10;

/// One layer's values by their settings' full names.
using Layer = std::map<std::string, Json>;

std::vector<std::string> setting_names() {
  Config config;
  std::vector<std::string> names;
  for (const Setting& setting : settings_of(config)) names.push_back(setting.name);
  return names;
}

/// Mappings are merged; any other value replaces the old one.
void put(Layer& layer, const std::string& name, const Json& value) {
  if (value.is_object() && layer[name].is_object()) return layer[name].update(value);
  layer[name] = value;
}

/// Adds `value` under `typed`, which may name a setting, a group, or one entry of a mapping.
void add(Layer& layer, const std::string& typed, Json value) {
  static const std::vector<std::string> names = setting_names();
  for (const std::string mapping :
       {"env_config", "obs_keys", "data.columns", "input_read_schema"}) {
    if (typed.starts_with(mapping + "."))
      return add(layer, mapping, {{typed.substr(mapping.size() + 1), value}});
  }
  const std::string name = canonical_name(typed, value);
  if (std::ranges::find(names, name) != names.end()) return put(layer, name, value);

  std::vector<std::string> members = names;
  std::erase_if(members, [&](const std::string& other) { return !other.starts_with(name + "."); });
  if (members.empty()) {
    throw InputError("unknown setting '{}'; did you mean '{}'? `reverie config` lists them all",
                     excerpt(name), nearest(name, names));
  }
  if (value.is_object()) {
    for (const auto& [key, item] : value.items()) add(layer, fmt::format("{}.{}", name, key), item);
  } else if (value.is_null()) {
    for (const std::string& member : members) layer.emplace(member, nullptr);
  } else {
    throw InputError("{}: got {}; expected a group of settings, such as {}", name,
                     excerpt(inline_yaml(value)), members[0]);
  }
}

Layer layer_of(const Json& document, const std::string& source) {
  if (!document.is_object() && !document.is_null()) {
    throw InputError("{}: expected lines of 'setting: value', but got {}", source,
                     excerpt(inline_yaml(document)));
  }
  Layer layer;
  for (const auto& [key, value] : document.items()) {
    if (key == "format_version") {
      int64_t version = 0;
      kind::count(version, 1).assign(key, value);
      check_format_version(source, version, kFormatVersion);
      continue;
    }
    Layer entry;
    add(entry, key, value);
    for (const auto& [name, item] : entry) {
      if (layer.contains(name) && layer[name] != item && !item.is_object()) {
        throw InputError("{}: '{}' is given twice, under different spellings", source, name);
      }
      put(layer, name, item);
    }
  }
  return layer;
}

Layer layer_of(const std::vector<std::string>& assignments) {
  Layer layer;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError("unexpected argument '{}'; write a setting as key=value",
                       excerpt(assignment));
    }
    const std::string name = assignment.substr(0, equals);
    if (equals + 1 == assignment.size()) {
      throw InputError("{}: no value follows '='", excerpt(name));
    }
    add(layer, name, parse_yaml(assignment.substr(equals + 1), excerpt(name)));
  }
  return layer;
}

/// Goes in the table's order, so a layer means the same in whatever order it was written.
void apply_layer(const Layer& layer, Config& config) {
  for (const Setting& setting : settings_of(config)) {
    if (layer.contains(setting.name)) setting.binding.assign(setting.name, layer.at(setting.name));
  }
}

/// A preset may list settings that grow with the number of learners, or with its root.
struct PresetLayer {
  explicit PresetLayer(const std::string& name) {
    Json document = parse_yaml(std::string(find_preset(name).yaml), name);
    for (const auto& [key, power] :
         {std::pair("times_learners", 1.0), {"times_root_of_learners", 0.5}}) {
      for (const std::string setting : document.value(key, Json::array())) powers[setting] = power;
      document.erase(key);
    }
    values = layer_of(document, name);
  }

  /// Passes over what has no use in that kind of run.
  void apply(const Config& kind, Config& config) const {
    for (const auto& [name, binding, help] : settings_of(config)) {
      if (why_unused(name, kind)) continue;
      if (values.contains(name)) binding.assign(name, values.at(name));
      if (!powers.contains(name)) continue;
      binding.assign(name,
                     binding.get().get<double>() * std::pow(kind.learners(), powers.at(name)));
    }
  }

  Layer values;
  std::map<std::string, double> powers;
};

bool gives_stop(const Layer& layer) {
  return std::ranges::any_of(layer, [](const auto& entry) {
    return entry.first.starts_with("stop.") && !entry.second.is_null();
  });
}

/// A saved config lists its own recipe's defaults too, which would silently replace the other's.
void check_same_recipe(const Layer& file, const Layer& later) {
  if (!file.contains("recipe") || !later.contains("recipe")) return;
  Config before;
  Config after;
  apply_layer(file, before);
  apply_layer(later, after);
  if (before.recipe == after.recipe) return;
  throw InputError("recipe is {}, but the config was written for recipe={}; start from a new one",
                   after.recipe, before.recipe);
}

void check_shares(const Config& config) {
  const int64_t learners = config.learners();
  if (!config.clones() && config.batch_size % learners != 0) {
    throw InputError(
        "batch_size_B is {}, which does not divide among num_learners={}; give a multiple, such "
        "as {}",
        config.batch_size, learners, (config.batch_size / learners + 1) * learners);
  }
  if (!config.is_offline() && config.num_envs < learners) {
    throw InputError(
        "num_envs is {0}, but each of num_learners={1} needs an environment; give num_envs={1}",
        config.num_envs, learners);
  }
}

void check_recipe(const Config& config) {
  if (config.recipe == 2023) {
    const std::vector<std::string> later = model_size_names(2025);
    if (std::ranges::find(later, config.model_size) == later.end()) return;
    throw InputError("model_size {} belongs to recipe=2025; give that too", config.model_size);
  }
  const ModelSize size = config.sizes();
  if (size.recurrent_units % kGroups != 0 || size.conv_multiplier % 2 != 0) {
    throw InputError(
        "recipe=2025 needs a multiple of {} for model.recurrent_units and of 2 for "
        "model.conv_multiplier, but they are {} and {}",
        kGroups, size.recurrent_units, size.conv_multiplier);
  }
  const int64_t least = config.num_envs * (config.batch_length + 1);
  if (config.replays_windows() && config.replay_capacity < least) {
    throw InputError(
        "replay_buffer_config.capacity is {}, but recipe=2025 needs {} to hold a row of each "
        "environment",
        config.replay_capacity, least);
  }
}

void check_combinations(const Config& config) {
  check_shares(config);
  check_recipe(config);
  if (config.replay_value_scale > 0 && config.train_critic && config.batch_length < 2) {
    throw InputError("replay_value_scale needs a batch_length_T of 2 or more; or set it to 0");
  }
  if (config.num_env_runners > config.num_envs) {
    throw InputError("num_env_runners is {}, but there are only num_envs={} environments in all",
                     config.num_env_runners, config.num_envs);
  }
  if (config.train_actor && !config.train_critic) {
    throw InputError("train_actor needs train_critic; set train_actor=false too");
  }
  if (config.use_curiosity && (!config.train_critic || config.batch_length < 2)) {
    throw InputError("use_curiosity needs train_critic, and a batch_length_T of 2 or more");
  }
  if ((config.stop.eval_return || config.stop.when_solved) && !config.evaluates()) {
    throw InputError(
        "stop.eval_return needs evaluations, but evaluation_interval turns them off; "
        "set an interval, or another stop condition");
  }
}

void check_all_used(Config config) {
  const Json defaults = config_to_json(config.defaults());
  for (const Setting& setting : settings_of(config)) {
    const auto purpose = why_unused(setting.name, config);
    if (purpose && setting.binding.get() != defaults[setting.name]) {
      throw InputError("{} would have no effect; it is for {}", setting.name, *purpose);
    }
  }
}

Config combine(const std::vector<PresetLayer>& presets, const std::vector<Layer>& own) {
  // The kind of run decides the defaults, so it is found first.
  Config kind;
  for (const PresetLayer& preset : presets) apply_layer(preset.values, kind);
  for (const Layer& layer : own) apply_layer(layer, kind);

  Config config = kind.defaults();
  for (const PresetLayer& preset : presets) preset.apply(kind, config);
  const bool own_stop = std::ranges::any_of(own, gives_stop);
  if (own_stop) config.stop = {};
  for (const Layer& layer : own) apply_layer(layer, config);
  if (!own_stop && !config.evaluates()) config.stop.when_solved = false;
  if (config.num_envs == 1 && !config.is_offline()) config.num_envs = config.learners();
  check_all_used(config);
  check_combinations(config);
  return config;
}

}  // namespace

Config load_config(const ConfigLayers& layers) {
  const std::vector<PresetLayer> presets(layers.presets.begin(), layers.presets.end());
  std::vector<Layer> own;
  if (layers.file) {
    const std::string source = layers.file->string();
    own.push_back(layer_of(parse_yaml(read_file(*layers.file, kLargestFile), source), source));
  }
  own.push_back(layer_of(layers.assignments));
  if (own.size() > 1) check_same_recipe(own[0], own[1]);
  if (layers.new_stop_replaces && own.size() > 1 && gives_stop(own[1])) {
    std::erase_if(own[0], [](const auto& entry) { return entry.first.starts_with("stop."); });
  }
  if (layers.env) own.back()["env"] = *layers.env;
  if (!layers.data.empty()) own.back()["data.path"] = layers.data;
  return combine(presets, own);
}

Config config_from_json(const Json& json, const std::string& source) try {
  return combine({}, {layer_of(json, "config")});
} catch (const InputError& error) {
  throw InputError("{}: {}", source, error.what());
}

Json config_to_json(Config config) {
  Json json = Json::object();
  for (const Setting& setting : settings_of(config)) json[setting.name] = setting.binding.get();
  return json;
}

std::string config_to_yaml(Config config, bool with_help) {
  std::string yaml = fmt::format("format_version: {}\n", kFormatVersion);
  std::string open_group;
  for (const auto& [name, binding, help] : settings_of(config)) {
    const size_t dot = name.find('.');
    const std::string group = dot == std::string::npos ? "" : name.substr(0, dot);
    const std::string_view indent = group.empty() ? "" : "  ";
    if (with_help) yaml += '\n';
    if (std::exchange(open_group, group) != group && !group.empty()) yaml += group + ":\n";
    if (with_help) {
      yaml += fmt::format("{0}# {1}\n{0}# Takes {2}.\n", indent, help, binding.expected);
    }
    yaml += fmt::format("{}{}: {}\n", indent, name.substr(dot + 1), inline_yaml(binding.get()));
  }
  return yaml;
}

}  // namespace reverie
