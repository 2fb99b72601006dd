#include "checkpoint/task.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/yaml.h"
#include "config/config_io.h"
#include "config/env_names.h"

namespace reverie {
namespace {

using Change = std::optional<std::string>;

template <class T>
bool are_known_to_differ(const std::optional<T>& a, const std::optional<T>& b) {
  return a && b && a != b;
}

Change env_change(const Task& trained, const Task& now) {
  const auto is = [](const char* what, const Json& after, const Json& before) {
    return fmt::format("{} is {}, but the run was trained with {}", what, inline_yaml(after),
                       inline_yaml(before));
  };
  const Config& before = trained.config;
  const Config& after = now.config;
  const bool has_object = before.env_is_given() || after.env_is_given();
  if (!has_object && !is_same_env(before.env, after.env)) return is("env", after.env, before.env);
  if (before.env_config != after.env_config)
    return is("env_config", config_to_json(after)["env_config"],
              config_to_json(before)["env_config"]);
  if (before.max_episode_steps != after.max_episode_steps)
    return is("max_episode_steps", or_null(after.max_episode_steps),
              or_null(before.max_episode_steps));

  if (trained.found.env.empty() || now.found.env.empty()) return std::nullopt;
  if (has_object && trained.found.env != now.found.env)
    return is("the environment", now.found.env, trained.found.env);
  if (trained.found.time_limit != now.found.time_limit)
    return is("the time limit", or_null(now.found.time_limit), or_null(trained.found.time_limit));
  // A given environment's checksum covers its class, and a named one's covers its whole file, so
  // only checksums of the same kind can be compared.
  if (before.env_is_given() == after.env_is_given() &&
      are_known_to_differ(trained.found.code, now.found.code))
    return fmt::format("the code of {} has changed since the run was trained", after.env);
  return std::nullopt;
}

/// Returns the settings that identify the data, for use when its checksum is unknown.
Json data_settings(const Config& config) {
  const DataConfig& data = config.data;
  Json settings = {data.columns, data.clip_actions, data.obs_scale, data.obs_offset, data.decimal};
  for (const Path path : data.paths) settings.push_back((path / "").parent_path().filename());
  return settings;
}

Change data_change(const Task& trained, const Task& now) {
  const bool differs = trained.found.data && now.found.data
                           ? trained.found.data != now.found.data
                           : data_settings(trained.config) != data_settings(now.config);
  if (!differs) return std::nullopt;
  return fmt::format("the data ({}) is not what the run was trained on",
                     excerpt(fmt::to_string(fmt::join(now.config.data.paths, ", "))));
}

Json evaluation_settings(const Config& config) {
  if (!config.evaluates()) return nullptr;
  const Json modes = config.evaluation_explore ? Json(*config.evaluation_explore) : Json("both");
  if (!config.env.empty())
    return {modes, or_null(config.evaluation_duration), for_evaluation(config).env_config};
  // A cloned policy's held-out loss is over steps or episodes. A world model's is over sequences,
  // so it depends on the batch settings.
  if (config.batch().draw != Draw::kSequences) return Json::array();
  return {config.batch_size, config.batch_length, config.gamma};
}

}  // namespace

void to_json(Json& json, const Fingerprint& fingerprint) {
  json = {{"env", fingerprint.env},
          {"time_limit", or_null(fingerprint.time_limit)},
          {"code", or_null(fingerprint.code)},
          {"data", or_null(fingerprint.data)},
          {"changes", fingerprint.changes}};
}

void from_json(const Json& json, Fingerprint& fingerprint) {
  fingerprint = {.env = json.at("env"),
                 .time_limit = unless_null<int64_t>(json.at("time_limit")),
                 .code = unless_null<int64_t>(json.at("code")),
                 .data = unless_null<int64_t>(json.at("data")),
                 .changes = json.at("changes")};
}

std::optional<std::string> task_change(const Task& trained, const Task& now) {
  const Change change = env_change(trained, now);
  return change ? change : data_change(trained, now);
}

bool is_same_measure(const Task& a, const Task& b) {
  return a.found.changes == b.found.changes &&
         evaluation_settings(a.config) == evaluation_settings(b.config) && !task_change(a, b);
}

}  // namespace reverie
