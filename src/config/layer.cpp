#include "config/layer.h"

#include <algorithm>

#include "base/errors.h"
#include "base/files.h"
#include "base/yaml.h"
#include "config/bindings.h"
#include "config/settings.h"

namespace reverie {
namespace {

std::vector<std::string> setting_names() {
  Config config;
  std::vector<std::string> names;
  for (const Setting& setting : settings_of(config)) names.push_back(setting.name);
  return names;
}

/// Stores a value in the layer. Mappings are merged, and any other value replaces the old one.
void put(Layer& layer, const std::string& name, const Json& value) {
  if (value.is_object() && layer[name].is_object() && !is_marked(value))
    return layer[name].update(value);
  layer[name] = value;
}

/// Adds `value` under `typed`, which may name a setting, a group, or one entry of a mapping.
void add(Layer& layer, const std::string& typed, Json value) {
  static const std::vector<std::string> names = setting_names();
  for (const std::string mapping :
       {"env_config", "obs_keys", "data.columns", "input_read_schema"}) {
    if (!typed.starts_with(mapping + ".")) continue;
    const std::string key = typed.substr(mapping.size() + 1);
    const bool is_path = mapping == "env_config" && key.find('.') != std::string::npos;
    return add(layer, mapping, {{is_path ? std::string(kind::kNested) + key : key, value}});
  }
  if (constexpr std::string_view kGroup = "evaluation_config."; typed.starts_with(kGroup)) {
    const std::string key = typed.substr(kGroup.size());
    if (key == "explore") return add(layer, "evaluation_explore", value);
    return put(layer, "evaluation_config", {{key, value}});
  }
  if (typed == "evaluation_config" && value.is_object()) {
    for (const auto& [key, item] : value.items())
      add(layer, fmt::format("{}.{}", typed, key), item);
    return;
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

}  // namespace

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
      check_format_version(source, version, kConfigVersion);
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

void apply_layer(const Layer& layer, Config& config) {
  for (const Setting& setting : settings_of(config)) {
    if (layer.contains(setting.name)) setting.binding.assign(setting.name, layer.at(setting.name));
  }
}

}  // namespace reverie
