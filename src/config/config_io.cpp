#include "config/config_io.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/errors.h"
#include "base/yaml.h"
#include "config/env_names.h"
#include "config/layer.h"
#include "config/presets.h"
#include "config/settings.h"

namespace reverie {
namespace {

constexpr size_t kLargestFile = 256 << 10;
constexpr size_t kLargestStored = 16 << 20;  // A shell may have listed thousands of data files.

/// Settings that earlier releases stored, and that no longer exist.
constexpr std::array kRetired = {"replay_buffer_config.type", "replay_buffer_config.context_mb",
                                 "data.dones"};

/// A parsed preset. `times_learners` and `times_root_of_learners` list settings to multiply by the
/// number of learners, or by its square root. The section `without_dreams` applies unless another
/// layer sets horizon_H above 0. The section `with_images` applies if the observation has an image,
/// and imagination is then on by default.
struct PresetLayer {
  explicit PresetLayer(const std::string& name) {
    Json document = parse_yaml(std::string(find_preset(name).yaml), name);
    for (const auto& [key, power] :
         {std::pair("times_learners", 1.0), {"times_root_of_learners", 0.5}}) {
      for (const std::string setting : document.value(key, Json::array())) powers[setting] = power;
      document.erase(key);
    }
    without_dreams = layer_of(document.value("without_dreams", Json()), name);
    with_images = layer_of(document.value("with_images", Json()), name);
    document.erase("without_dreams");
    document.erase("with_images");
    values = layer_of(document, name);
  }

  /// Applies the preset to `config`, skipping settings that have no effect in a run like `kind`.
  void apply(const Config& kind, Config& config) const {
    for (const Setting& setting : settings_of(config)) {
      if (why_unused(setting, kind)) continue;
      const auto& [name, binding, traits, help] = setting;
      if (values.contains(name)) binding.assign(name, values.at(name));
      if (!powers.contains(name)) continue;
      binding.assign(name,
                     binding.get().get<double>() * std::pow(kind.learners(), powers.at(name)));
    }
  }

  Layer values;
  Layer without_dreams;
  Layer with_images;
  std::map<std::string, double> powers;
};

bool gives_target(const Layer& layer) {
  return layer.contains("stop.eval_return") && !layer.at("stop.eval_return").is_null();
}

bool gives_budget(const Layer& layer) {
  return std::ranges::any_of(layer, [](const auto& entry) {
    const auto& [name, value] = entry;
    return name.starts_with("stop.") && name != "stop.eval_return" && !value.is_null();
  });
}

/// Throws InputError if `later` changes the file's recipe. A saved config lists its recipe's
/// defaults too, and they would silently override the new recipe's.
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

/// Throws InputError if `later` changes the task that the file's target return was set for. A
/// preset's target is simply dropped then, but the user's own must not be ignored.
void check_target_holds(const Layer& file, const Layer& later, const Path& source) {
  Config aimed;
  apply_layer(file, aimed);
  Config now = aimed;
  apply_layer(later, now);
  if (aimed.env.empty() || !aimed.stop.eval_return || later.contains("stop.eval_return") ||
      names_same_task(aimed, now))
    return;
  throw InputError(
      "stop.eval_return in {} was set for {} as that file configures it, and the task has changed; "
      "give it again, or null",
      source.string(), aimed.env);
}

/// Returns a config that is only complete enough to tell what kind of run this is.
Config kind_of(const std::vector<PresetLayer>& presets, const std::vector<Layer>& own) {
  Config kind;
  for (const PresetLayer& preset : presets) apply_layer(preset.values, kind);
  for (const Layer& layer : own) apply_layer(layer, kind);
  return kind;
}

std::vector<PresetLayer> with_section(std::vector<PresetLayer> presets,
                                      Layer PresetLayer::* section) {
  for (PresetLayer& preset : presets) {
    for (const auto& [name, value] : preset.*section) preset.values[name] = value;
  }
  return presets;
}

Config stack(const std::vector<PresetLayer>& presets, const std::vector<Layer>& own) {
  // The kind of run decides the defaults, so it is found first.
  const Config kind = kind_of(presets, own);

  Config config = kind.defaults();
  for (const PresetLayer& preset : presets) {
    preset.apply(kind, config);
    Config aimed;
    apply_layer(preset.values, aimed);
    if (aimed.stop.eval_return && !names_same_task(aimed, kind)) config.stop.eval_return.reset();
  }
  if (std::ranges::any_of(own, gives_budget)) config.stop = {};
  if (kind.is_real_time()) {  // Two copies that run at once might drive the same robot.
    config.num_envs = 1;
    config.evaluation_interval = 0;
  }
  for (const Layer& layer : own) apply_layer(layer, config);
  if (std::ranges::none_of(own, gives_target) && !config.evaluates())
    config.stop.when_solved = false;
  config.num_envs_is_given =
      config.num_envs > 1 &&
      std::ranges::any_of(own, [](const Layer& layer) { return layer.contains("num_envs"); });
  if (config.num_envs == 1 && !config.is_offline()) config.num_envs = config.learners();
  return config;
}

Config combine(const std::vector<PresetLayer>& presets, const std::vector<Layer>& own) {
  const auto dreamless = [](const auto& some) {
    return with_section(some, &PresetLayer::without_dreams);
  };
  const auto dreams = [&](const auto& some) { return kind_of(some, own).dreams(); };
  Config config = stack(dreams(dreamless(presets)) ? presets : dreamless(presets), own);
  if (presets.empty()) return config;

  const std::vector<PresetLayer> seeing = with_section(presets, &PresetLayer::with_images);
  const Json usual = config_to_json(config);
  const Json for_images = config_to_json(stack(dreams(seeing) ? seeing : dreamless(seeing), own));
  for (const auto& [name, value] : for_images.items()) {
    if (value != usual[name]) config.changes_for_images.push_back(name + "=" + inline_yaml(value));
  }
  return config;
}

Config with_changes_for_images(Config config) {
  apply_layer(layer_of(std::exchange(config.changes_for_images, {})), config);
  return config;
}

Config checked(Config config, const Json& stored) {
  // The observation is not known yet, so a setting passes if it would have an effect with images.
  check_all_used(with_changes_for_images(config), stored);
  check_combinations(config);
  within("evaluation_config", [&] { for_evaluation(config); });
  return config;
}

/// Translates a stored config to the current settings, keeping its meaning. A manifest stores a
/// group's members under their full names, whereas config.yaml nests them.
Layer upgraded(Json stored, const std::string& source) {
  Json retired = Json::object();
  for (const std::string name : kRetired) {
    const size_t dot = name.find('.');
    const auto group = stored.find(name.substr(0, dot));
    const bool is_nested = group != stored.end() && group->is_object();
    Json& holder = is_nested ? *group : stored;
    if (const auto entry = holder.find(is_nested ? name.substr(dot + 1) : name);
        entry != holder.end()) {
      retired[name] = *entry;
      holder.erase(entry);
    }
  }
  Layer layer = layer_of(stored, source);
  if (!retired.contains("data.dones")) return layer;

  // Only release 0.1 stored data.dones.
  layer.emplace("find_action_mask", false);
  Config kind;
  within(source, [&] { apply_layer(layer, kind); });
  if (kind.is_offline() && kind.about().has_world_model && !kind.data.held_out)
    layer["data.held_out"] = 0;
  if (!kind.data.paths.empty() && kind.about().has_world_model && kind.train_actor)
    layer.emplace("imitation_scale", 0);
  if (retired["data.dones"] == "truncated" && !kind.data.columns.contains("truncateds")) {
    Json& columns = layer["data.columns"];
    columns["truncateds"] = columns.contains("dones") ? Json(columns["dones"]) : Json("dones");
    columns.erase("dones");
  }
  return layer;
}

/// Returns the defaults of release 0.1 that differ from the current ones.
Json former_defaults() {
  return {{"data.clip_actions", false},
          {"find_action_mask", false},
          {"intrinsic_rewards_scale", 0.1},
          {"imitation_scale", 0}};
}

bool is_stored_by_a_run(const Path& file) {
  return file.filename() == "config.yaml" && exists(file.parent_path() / "metrics.jsonl") &&
         read_file(file, kLargestStored).starts_with("format_version:");
}

}  // namespace

Config load_config(const ConfigLayers& layers) {
  const std::vector<PresetLayer> presets(layers.presets.begin(), layers.presets.end());
  Layer typed = layer_of(layers.assignments);
  if (layers.env) typed["env"] = *layers.env;
  if (!layers.data.empty()) typed["data.path"] = layers.data;
  if (!layers.file) return checked(combine(presets, {typed}), Json::object());

  const std::string source = layers.file->string();
  const bool is_stored = is_stored_by_a_run(*layers.file);
  const Json document =
      is_stored ? config_to_json(stored_config(*layers.file))
                : from_experiment(parse_yaml(read_file(source, kLargestFile), source), source);
  // `reverie config` writes out every setting, whether or not the run has a use for it.
  const bool is_written_out = document.contains("format_version");
  const Layer file = is_written_out ? upgraded(document, source) : layer_of(document, source);
  check_same_recipe(file, typed);
  check_target_holds(file, typed, source);
  Json excused = is_stored ? document : Json::object();
  if (is_written_out && !is_stored) excused = former_defaults();
  return checked(combine(presets, {file, typed}), excused);
}

Config stored_config(const Json& json, const std::string& source) {
  const Layer layer = upgraded(json, source);
  return within(source, [&] {
    Config config = combine({}, {layer});
    check_combinations(config);
    return config;
  });
}

Config stored_config(const Path& file) {
  return stored_config(parse_yaml(read_file(file, kLargestStored), file), file);
}

Config with_changes(const Config& stored, const std::vector<std::string>& assignments) {
  const Json values = config_to_json(stored);
  Layer old = layer_of(values, "config");
  const Layer typed = layer_of(assignments);
  check_same_recipe(old, typed);
  if (gives_target(typed) || gives_budget(typed))
    std::erase_if(old, [](const auto& entry) { return entry.first.starts_with("stop."); });
  Config config = checked(combine({}, {old, typed}), values);
  if (!typed.contains("env")) config.env_refusal = stored.env_refusal;
  return config;
}

Config for_observation(Config config, const Space& observation) {
  if (config.changes_for_images.empty()) return config;
  const auto fields = std::views::values(observation);
  if (std::ranges::any_of(fields, &Field::is_image)) {
    const bool was_asked = config.brighten_images;
    config = with_changes_for_images(std::move(config));
    if (!was_asked && !config.scaling().brightens_any(observation)) config.brighten_images = false;
  }
  config.changes_for_images.clear();
  return checked(std::move(config), former_defaults());
}

Config for_evaluation(Config config) {
  for (const auto& [name, text] : std::exchange(config.evaluation_config, {}))
    apply_layer(layer_of({fmt::format("{}={}", name, text)}), config);
  return config;
}

void check_all_used(Config config, const Json& stored) {
  const Json defaults = config_to_json(config.defaults());
  for (const Setting& setting : settings_of(config)) {
    const auto& [name, binding, traits, help] = setting;
    const auto purpose = why_unused(setting, config);
    if (purpose && binding.get() != defaults[name] &&
        binding.get() != stored.value(name, defaults[name]))
      throw InputError("{} would have no effect; it is for {}", name, *purpose);
  }
}

void check_size(const Config& config) {
  if (lossy_dump(config_to_json(config), 2).size() > kLargestStored / 2) {
    throw InputError(
        "the settings take over {} MiB, which a run cannot store; put large values of env_config "
        "in a file",
        kLargestStored >> 21);
  }
}

std::string assignment(const std::string& name, const std::string& text) {
  check_utf8(name, text);
  return name + "=" + Json(text).dump();
}

std::vector<std::string> names_in(const std::vector<std::string>& assignments) {
  std::vector<std::string> names;
  for (const auto& [name, value] : layer_of(assignments)) names.push_back(name);
  return names;
}

Json config_to_json(Config config) {
  Json json = Json::object();
  for (const Setting& setting : settings_of(config)) json[setting.name] = setting.binding.get();
  return json;
}

std::string config_to_yaml(Config config, bool with_help) {
  std::string yaml = fmt::format("format_version: {}\n", kConfigVersion);
  std::string open_group;
  for (const auto& [name, binding, traits, help] : settings_of(config)) {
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
