#include "core/settings.h"

#include <array>
#include <utility>

#include "core/errors.h"
#include "core/yaml.h"

namespace reverie {
namespace {

constexpr int64_t kMostUnits = 65536;

constexpr std::string_view kNoData = "learning from recorded data is not available yet";
constexpr std::string_view kNoRay =
    "Ray's resource settings do not apply; set threads and num_envs";

/// Names that people bring from elsewhere, and what to tell them.
constexpr auto kRefusals = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"lr", "not available yet; Dreamer has world_model_lr, actor_lr and critic_lr"},
    {"input_", kNoData},
    {"fcnet_hiddens", kNoData},
    {"train_batch_size_per_learner", kNoData},
    {"dataset_num_iters_per_learner", kNoData},
    {"prefetch_batches", kNoData},
    {"beta", kNoData},
    {"vf_coeff", kNoData},
    {"init_from", "not available yet"},
    {"num_cpus_*", kNoRay},
    {"map_batches_kwargs*", kNoRay},
    {"remote_worker_envs", kNoRay},
    {"train_batch_size", "Dreamer's batch is set by batch_size_B and batch_length_T"},
    {"policies*", "Dreamer trains a single agent"},
});

/// New entries join those that earlier layers gave; null removes them all.
Binding mapping(std::map<std::string, std::string>& arguments, const std::string& example) {
  return {.expected = "a mapping such as " + example,
          .set =
              [&arguments](const Json& json) {
                if (json.is_null()) arguments.clear();
                if (!json.is_object()) return json.is_null();
                for (const auto& [key, value] : json.items()) arguments[key] = inline_yaml(value);
                return true;
              },
          .get =
              [&arguments] {
                Json json = Json::object();
                for (const auto& [key, text] : arguments) json[key] = parse_yaml(text, key);
                return json;
              }};
}

/// Naming a size undoes the overrides of earlier layers, or it would not be that size.
Binding model_size(Config& config) {
  Binding binding = kind::choice(config.model_size, model_size_names());
  binding.set = [&config, set = binding.set](const Json& json) {
    config.model = {};
    return set(json);
  };
  return binding;
}

Binding target_return(StopConfig& stop) {
  return {
      .expected = "a number, solved or null",
      .set =
          [&stop](const Json& json) {
            stop.when_solved = json.is_string() && lowercase(json.get<std::string>()) == "solved";
            stop.eval_return = json.is_number() ? std::optional(json.get<double>()) : std::nullopt;
            return stop.when_solved || stop.eval_return || json.is_null();
          },
      .get =
          [&stop] {
            if (stop.when_solved) return Json("solved");
            return stop.eval_return ? Json(*stop.eval_return) : Json();
          }};
}

}  // namespace

std::vector<Setting> settings_of(Config& config) {
  using namespace kind;
  Config& c = config;
  // clang-format off
  return {
    {"env", text(c.env), "The environment. ENV on the command line replaces it."},
    {"env_config", mapping(c.env_config, "{is_slippery: false}"), "The environment's arguments."},
    {"obs_keys", mapping(c.obs_keys, "{depth: image, mission: ignore}"),
     "How to read parts of the observation: vector, image, image_channels_first, mask or ignore."},
    {"action_bounds", interval(c.action_bounds), "Stands in for an action's infinite bounds."},
    {"action_repeat", count(c.action_repeat, 1, 10'000),
     "Frames that an action lasts. null means 4 for Atari, 2 for DeepMind Control, and else 1."},
    {"max_episode_steps", count(c.max_episode_steps, 1, 1'000'000'000),
     "Actions after which an episode is cut off. null keeps the environment's own limit."},
    {"python", text(c.python), "The interpreter for Gymnasium environments. null means python3."},
    {"num_env_runners", count(c.num_env_runners, 0, 4096),
     "Python processes that share the environments. 0 means up to one for each core."},
    {"evaluation_num_env_runners", count(c.evaluation_num_env_runners, 0, 4096),
     "The same, for evaluation."},
    {"max_env_restarts", count(c.max_env_restarts, 0),
     "How often Python processes that crash or hang are replaced before the run fails."},
    {"env_timeout_seconds", positive(c.env_timeout_seconds),
     "When a step or a reset counts as hung. Starting up may take five times as long."},
    {"seed", count(c.seed, 0), "With the same seed and threads, a run gives the same weights."},

    {"model_size", model_size(c), "The paper's XS to XL, or one of the smaller sizes."},
    {"model.recurrent_units", count(c.model.recurrent_units, 1, kMostUnits),
     "Replaces the size's GRU width."},
    {"model.dense_units", count(c.model.dense_units, 1, kMostUnits),
     "Replaces the size's MLP width."},
    {"model.layers", count(c.model.layers, 1, 64), "Replaces the size's MLP depth."},
    {"model.conv_multiplier", count(c.model.conv_multiplier, 1, 1024),
     "Replaces the size's channels after the first convolution."},
    {"model.categoricals", count(c.model.categoricals, 1, 1024),
     "Replaces the size's number of latent categoricals."},
    {"model.classes", count(c.model.classes, 2, 1024),
     "Replaces the size's classes in each categorical."},
    {"symlog_obs", flag_or_auto(c.symlog_obs),
     "Squash observations with symlog. auto means all but images with a known range."},
    {"standardize_obs", flag(c.standardize_obs),
     "Scale vector observations by the prefill's mean and deviation, before symlog."},

    {"batch_size_B", count(c.batch_size, 1, 65536), "Rows in a batch."},
    {"batch_length_T", count(c.batch_length, 1, 4096), "Steps in each row."},
    {"horizon_H", count(c.horizon, 1, 1024), "Steps in each dream."},
    {"gamma", number(c.gamma, 0, 1), "The discount."},
    {"gae_lambda", number(c.gae_lambda, 0, 1), "The weight of long returns against the critic."},
    {"entropy_scale", number(c.entropy_scale, 0, 1000), "The weight of the actor's entropy."},
    {"return_normalization_decay", number(c.return_normalization_decay, 0, 1),
     "The decay of the running percentiles that scale advantages."},
    {"soft_continues", flag(c.soft_continues),
     "Discount dreams by the probability that they go on, instead of rounding it to 0 or 1."},
    {"train_actor", flag(c.train_actor), "Train the actor. Needs train_critic."},
    {"train_critic", flag(c.train_critic), "Train the critic."},
    {"world_model_lr", schedule(c.world_model.learning_rate), "The world model's learning rate."},
    {"actor_lr", schedule(c.actor.learning_rate), "The actor's learning rate."},
    {"critic_lr", schedule(c.critic.learning_rate), "The critic's learning rate."},
    {"world_model_grad_clip_by_global_norm", positive(c.world_model.clip),
     "The largest norm of the world model's gradient."},
    {"actor_grad_clip_by_global_norm", positive(c.actor.clip),
     "The largest norm of the actor's gradient."},
    {"critic_grad_clip_by_global_norm", positive(c.critic.clip),
     "The largest norm of the critic's gradient."},

    {"training_ratio", positive(c.training_ratio, 1e9), "Steps replayed for each step played."},
    {"replay_buffer_config.capacity", count(c.replay_capacity, 1), "Steps that the replay holds."},
    {"replay_buffer_config.type", only({"EpisodeReplayBuffer"}), "The kind of replay."},
    {"prefill_steps", count(c.prefill_steps, 1),
     "Steps of random actions before training. null means one batch's worth."},
    {"num_envs", count(c.num_envs, 1, 4096), "Environments that are played side by side."},
    {"rollout_fragment_length", count(c.rollout_fragment_length, 1, 100'000),
     "Steps of each environment in one iteration."},
    {"explore", flag(c.explore), "Sample actions while training, or take the most likely ones."},
    {"normalize_actions", flag(c.normalize_actions),
     "Map continuous actions from [-1, 1] to the environment's bounds."},

    {"evaluation_interval", count(c.evaluation_interval, 0),
     "Iterations between evaluations; one also ends the run. 0 or null turns them all off."},
    {"evaluation_duration", count(c.evaluation_duration, 1, 1'000'000),
     "Episodes in each evaluation."},
    {"metrics_num_episodes_for_smoothing", count(c.smoothing_episodes, 1, 1'000'000),
     "Episodes that the logged training return is averaged over."},
    {"log_every_steps", count(c.log_every_steps, 1),
     "Environment steps between rows of metrics.jsonl."},
    {"checkpoint_every_seconds", positive(c.checkpoint_every_seconds),
     "Time between checkpoints. Each best evaluation and the run's end also save one."},
    {"stop.env_steps", count(c.stop.env_steps, 0), "Stop after this many environment steps."},
    {"stop.updates", count(c.stop.updates, 0), "Stop after this many updates."},
    {"stop.iterations", count(c.stop.iterations, 0), "Stop after this many iterations."},
    {"stop.seconds", positive(c.stop.seconds), "Stop after training for this long."},
    {"stop.eval_return", target_return(c.stop),
     "Stop when an evaluation reaches this return. solved means the environment's own target."},

    {"device", choice(c.device, {"auto", "cpu"}, {"cuda"}), "Where to compute."},
    {"threads", count(c.threads, 1, 1024), "CPU threads. null means one for each core."},
    {"kernels", choice(c.kernels, {"fused", "plain"}),
     "fused is fast; plain uses only libtorch's operations, and is their definition."},

    {"algorithm", only({"dreamer"}), "The learning algorithm."},
    {"recipe", only({2023}), "The version of DreamerV3."},
    {"precision", only({"float32"}), "The arithmetic of products and convolutions."},
    {"num_learners", only({0, 1}), "Processes that share the batch."},
    {"evaluation_parallel_to_training", only({false}), "Evaluate while training goes on."},
    {"use_curiosity", only({false}), "Reward the disagreement of an ensemble."},
    {"intrinsic_rewards_scale", only({0.1}), "The weight of curiosity."},
    {"report_individual_batch_item_stats", only({false}), "Log unreduced losses."},
    {"report_images_and_videos", only({false}), "Log reconstructions."},
    {"report_dream_data", only({false}), "Log dreams."},
  };
  // clang-format on
}

std::string canonical_name(const std::string& name, Json& value) {
  if (name == "num_envs_per_env_runner") return "num_envs";
  if (name == "use_float16") {
    kind::only({false}).assign(name, std::exchange(value, "float32"));
    return "precision";
  }
  if (name == "num_gpus_per_learner") {
    kind::only({0}).assign(name, std::exchange(value, "cpu"));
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

}  // namespace reverie
