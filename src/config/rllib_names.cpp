// Handles RLlib's and Stable-Baselines3's names for settings, and RLlib's experiment files.
#include <algorithm>
#include <array>
#include <utility>

#include "base/errors.h"
#include "base/yaml.h"
#include "config/settings.h"

namespace reverie {
namespace {

constexpr std::string_view kDetected = "a data set's format is detected from its contents";
constexpr std::string_view kNoRay =
    "Ray's resource settings do not apply; set threads and num_envs";

constexpr std::string_view kRatio =
    "set training_ratio, the number of steps replayed for each environment step";
constexpr std::string_view kSize = "set model_size, or for cloning fcnet_hiddens";
constexpr std::string_view kNoCounterpart = "Reverie has nothing like it; leave it out";

/// Other libraries' settings that are errors here, each with advice. A final * matches any suffix.
constexpr auto kRefusals = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"input_read_*", kDetected},
    {"input_compress_columns", kDetected},
    {"actions_in_input_normalized", "set data.action_units to normalized or env"},
    {"iter_batches_kwargs*", "set prefetch_batches"},
    {"materialize_*", "set data.memory_mb"},
    {"data.dones",
     "a `done` at the time limit is now read as a truncation, so name the environment or set "
     "max_episode_steps; to read every `done` as a truncation, set data.columns.truncateds=dones"},
    {"replay_buffer_config.context_mb",
     "all the model's states are now kept, on disk; leave it out"},
    {"num_cpus_*", kNoRay},
    {"map_batches_kwargs*",
     "Ray's resource settings do not apply; set threads and prefetch_batches"},
    {"remote_worker_envs", kNoRay},
    {"train_batch_size",
     "set batch_size_B and batch_length_T, or for cloning train_batch_size_per_learner"},
    {"policies*", "Dreamer trains a single agent"},
    // Stable-Baselines3's.
    {"total_timesteps", "set stop.env_steps"},
    {"learning_rate", "set world_model_lr, actor_lr and critic_lr, or for cloning lr"},
    {"batch_size",
     "set batch_size_B and batch_length_T, or for cloning train_batch_size_per_learner"},
    {"buffer_size", "set replay_buffer_config.capacity"},
    {"learning_starts", "set prefill_steps"},
    {"n_envs", "set num_envs"},
    {"n_steps", "set rollout_fragment_length"},
    {"train_freq", kRatio},
    {"gradient_steps", kRatio},
    {"n_epochs", kRatio},
    {"ent_coef", "set entropy_scale"},
    {"max_grad_norm",
     "set world_model_grad_clip_by_global_norm and the actor's and the critic's, or for cloning "
     "grad_clip"},
    {"policy_kwargs*", kSize},
    {"net_arch", kSize},
    {"env_kwargs*", "set env_config"},
    {"eval_freq", "set evaluation_interval, which counts iterations"},
    {"n_eval_episodes", "set evaluation_duration"},
    {"save_freq", "set checkpoint_every_steps"},
    {"log_interval", "set log_every_steps"},
    {"tensorboard_log", "every run writes TensorBoard's events into its own folder"},
    {"tau", kNoCounterpart},
    {"clip_range*", kNoCounterpart},
    {"target_*", kNoCounterpart},
    {"use_sde", kNoCounterpart},
});

/// Returns our name for one of Ray Tune's stop conditions. Those are metric names, which may have a
/// prefix such as env_runners/.
std::string stop_named(const std::string& metric) {
  const std::string name = metric.substr(metric.rfind('/') + 1);
  if (name == "timesteps_total" || name.starts_with("num_env_steps_sampled"))
    return "stop.env_steps";
  if (name == "episode_reward_mean" || name == "episode_return_mean") return "stop.eval_return";
  if (name == "training_iteration") return "stop.iterations";
  return name == "time_total_s" ? "stop.seconds" : "stop." + metric;
}

}  // namespace

std::string canonical_name(const std::string& name, Json& value) {
  if (name == "num_envs_per_env_runner") return "num_envs";
  if (name == "input_" || name == "input" ||
      (name == "data" && (value.is_string() || value.is_array())))
    return "data.path";
  if (name == "input_read_schema") return "data.columns";
  if (name == "replay_buffer_config.type") {  // Only one type exists, so this sets nothing.
    std::string type;
    kind::choice(type, {"EpisodeReplayBuffer"}).assign(name, value);
    value = Json::object();
    return "replay_buffer_config";
  }
  if (name == "use_float16") {
    bool half = false;
    kind::flag(half).assign(name, value);
    value = half ? "float16" : "float32";
    return "precision";
  }
  if (name == "num_gpus_per_learner") {
    int64_t gpus = 0;
    kind::count(gpus, 0, 1).assign(name, value);
    value = gpus == 1 ? "cuda" : "cpu";
    return "device";
  }
  for (const auto& [refused, advice] : kRefusals) {
    const bool is_prefix = refused.ends_with('*');
    if (is_prefix ? name.starts_with(refused.substr(0, refused.size() - 1)) : name == refused) {
      throw InputError("{}: {}", excerpt(name), advice);
    }
  }
  return name;
}

Json from_experiment(Json document, const std::string& source) {
  const auto is_experiment = [](const Json& entry) {
    return entry.is_object() && entry.contains("run");
  };
  if (!document.is_object() || document.empty() || document.contains("env_config") ||
      !std::ranges::all_of(document, is_experiment))
    return document;
  if (document.size() > 1)
    throw InputError("{} has {} experiments; give one", source, document.size());
  Json settings = Json::object();
  for (const auto& [key, value] : document.front().items()) {
    if (key == "run") {
      settings["algorithm"] = value == "DreamerV3" ? Json("dreamer") : value;
    } else if (key == "stop" && value.is_object()) {
      for (const auto& [metric, limit] : value.items()) settings[stop_named(metric)] = limit;
    } else if (key == "config" && value.is_object()) {
      settings.update(value);
    } else {
      settings[key] = value;
    }
  }
  if (settings.value("input", Json()) == "sampler") settings.erase("input");
  settings.erase("framework");  // The algorithm is the same in each of RLlib's frameworks.
  return settings;
}

}  // namespace reverie
