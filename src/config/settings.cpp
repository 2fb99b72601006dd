#include "config/settings.h"

#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/errors.h"
#include "base/yaml.h"

namespace reverie {
namespace {

constexpr int64_t kMostUnits = 65536;

bool is_word(const Json& json, std::string_view word) {
  return json.is_string() && lowercase(json.get<std::string>()) == word;
}

/// New entries join those that earlier layers gave; null removes them all.
Binding mapping(std::map<std::string, std::string>& arguments, const std::string& example) {
  return {.expected = "a mapping such as " + example,
          .set =
              [&arguments](const Json& json) {
                if (json.is_null()) arguments.clear();
                if (!json.is_object()) return json.is_null();
                for (const auto& [key, value] : json.items())
                  arguments[key_text(key)] = inline_yaml(value);
                return true;
              },
          .get =
              [&arguments] {
                Json json = Json::object();
                for (const auto& [key, text] : arguments) json[key] = parse_yaml(text, key);
                return json;
              }};
}

/// The entry that a path such as arm.mass or goals.0 leads to, which is made if need be.
Json& entry_at(Json& node, const std::string& path) {
  const std::string word = path.substr(0, path.find('.'));
  Json& inner = is_marked(node) && node.contains("!tuple") ? node["!tuple"] : node;
  const Json index = Json::parse(word, nullptr, /*allow_exceptions=*/false);
  const bool is_item = inner.is_array() && index.is_number_unsigned() && index < inner.size();
  if (word.empty() || (!is_item && !inner.is_null() && (!inner.is_object() || is_marked(inner))))
    throw InputError("env_config: {} has no entry '{}'", excerpt(inline_yaml(node)), excerpt(word));
  Json& entry =
      is_item ? inner[index.get<size_t>()] : inner[inner.contains(word) ? word : typed_key(word)];
  return word.size() == path.size() ? entry : entry_at(entry, path.substr(word.size() + 1));
}

Binding env_arguments(EnvConfig& arguments) {
  Binding binding = mapping(arguments, "{is_slippery: false}");
  binding.set = [plain = binding](const Json& json) {
    if (!json.is_object()) return plain.set(json);
    for (const auto& [key, value] : json.items()) {
      Json all = key.starts_with(kNested) ? plain.get() : Json::object();
      (key.starts_with(kNested) ? entry_at(all, key.substr(kNested.size())) : all[key]) = value;
      plain.set(all);
    }
    return true;
  };
  return binding;
}

/// Naming a size undoes the overrides of earlier layers, or it would not be that size.
Binding model_size(Config& config) {
  std::vector<std::string> names = model_size_names(2023);
  for (const std::string& name : model_size_names(2025)) names.push_back(name);
  Binding binding = kind::choice(config.model_size, names);
  binding.set = [&config, set = binding.set](const Json& json) {
    config.model = {};
    return set(json);
  };
  return binding;
}

Binding recipe(int64_t& year) {
  return {.expected = "2023 or 2025",
          .set =
              [&year](const Json& json) {
                for (const int64_t known : {2023, 2025}) {
                  if (json != known && json != std::to_string(known)) continue;
                  year = known;
                  return true;
                }
                return false;
              },
          .get = [&year] { return Json(year); }};
}

Binding column_map(DataConfig& data) {
  Binding binding = mapping(data.columns, "{obs: [x, y], actions: torque}");
  binding.expected +=
      ", whose keys are among obs, new_obs, actions, rewards, terminateds, truncateds, dones, "
      "is_first, eps_id, env_id and t";
  binding.set = [set = binding.set](const Json& json) {
    constexpr std::array kParts = {"obs",         "new_obs",    "actions", "rewards",
                                   "terminateds", "truncateds", "dones",   "is_first",
                                   "eps_id",      "env_id",     "t"};
    const auto known =
        std::ranges::count_if(kParts, [&](const char* part) { return json.contains(part); });
    return known == std::ssize(json) && set(json);
  };
  return binding;
}

Binding device(std::string& name) {
  Binding binding = kind::choice(name, {"auto", "cpu", "cuda"});
  binding.expected += ", cuda:N";
  binding.set = [&name, set = binding.set](const Json& json) {
    const std::string typed = json.is_string() ? lowercase(json.get<std::string>()) : "";
    const bool is_numbered = typed.starts_with("cuda:") && typed.size() > 5 && typed.size() < 9 &&
                             typed.find_first_not_of("0123456789", 5) == std::string::npos;
    if (is_numbered) name = typed;
    return is_numbered || set(json);
  };
  return binding;
}

Binding episodes_or_auto(std::optional<int64_t>& episodes) {
  const Binding count = kind::count(episodes, 1, 1'000'000);
  return {.expected = "a whole number from 1 to 1000000, or auto",
          .set =
              [count](const Json& json) {
                return !json.is_null() && count.set(is_word(json, "auto") ? Json() : json);
              },
          .get = [&episodes] { return episodes ? Json(*episodes) : Json("auto"); }};
}

Binding control_rate(std::optional<double>& rate) {
  const Binding number = kind::number(rate, 0.1, 10'000);
  return {.expected = "a number from 0.1 to 10000, env or null",
          .set =
              [&rate, number](const Json& json) {
                if (is_word(json, "env")) rate = INFINITY;
                return is_word(json, "env") || number.set(json);
              },
          .get = [&rate, number] { return rate == INFINITY ? Json("env") : number.get(); }};
}

/// Its entries have the names of settings, or of entries of `env_config`.
Binding evaluation_changes(std::map<std::string, std::string>& changes) {
  Binding binding = mapping(changes, "{env_config: {level: test}, control_rate: null}");
  binding.set = [set = binding.set](const Json& json) {
    if (!json.is_object()) return set(json);
    for (const auto& entry : json.items()) {
      const std::string name = entry.key().substr(0, entry.key().find('.'));
      if (name != "env_config" && name != "control_rate") return false;
    }
    return set(json);
  };
  return binding;
}

Binding discount(Config& config) {
  const Binding number = kind::number(config.gamma, 0, 1);
  return {.expected = number.expected + ", or auto",
          .set =
              [&config, number](const Json& json) {
                config.gamma_fits_time_limit = is_word(json, "auto");
                return number.set(config.gamma_fits_time_limit ? Json(0.99) : json);
              },
          .get = [&config,
                  number] { return config.gamma_fits_time_limit ? Json("auto") : number.get(); }};
}

Binding target_return(StopConfig& stop) {
  return {.expected = "a number, solved or null",
          .set =
              [&stop](const Json& json) {
                stop.when_solved = is_word(json, "solved");
                stop.eval_return =
                    json.is_number() ? std::optional(json.get<double>()) : std::nullopt;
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
  using namespace trait;
  Config& c = config;
  // clang-format off
  return {
    {"env", text(c.env), kAlways, "The environment. ENV on the command line replaces it."},
    {"env_config", env_arguments(c.env_config), kEnv | kPlayable,
     "The environment's arguments."},
    {"obs_keys", mapping(c.obs_keys, "{depth: image, mission: ignore}"), kFixedByRun | kPlayable,
     "How to read parts of the observation: vector, image, image_channels_first, mask or ignore."},
    {"least_image_values", count(c.least_image_values, 0), kFixedByRun,
     "A smaller array from Gymnasium or from data is a vector, whatever its shape, unless obs_keys names it."},
    {"find_action_mask", flag(c.find_action_mask), kEnv | kFixedByRun,
     "Use a mask that the environment offers in info or by action_masks(). Looking costs one reset."},
    {"autoreset_mode", choice(c.autoreset_mode, {"auto", "next_step", "same_step", "disabled"}), kEnv | kPlayable,
     "When a batched simulator resets a copy. auto reads its metadata, and never guesses."},
    {"control_rate", control_rate(c.control_rate), kPlayable,
     "Act in real time, this many times a second, and never wait for learning. env means that the environment keeps time."},
    {"action_bounds", interval(c.action_bounds), kPlayable,
     "Stands in for an action's infinite bounds, or narrows them if all are finite."},
    {"action_repeat", count(c.action_repeat, 1, 10'000), kFixedByRun | kPlayable,
     "Frames that an action lasts. null means 4 for Atari, 2 for DeepMind Control, and else 1."},
    {"max_episode_steps", count(c.max_episode_steps, 1, 1'000'000'000), kPlayable,
     "Actions after which an episode is cut off. null keeps the environment's own limit."},
    {"python", text(c.python), kWorkers | kPlayable,
     "The interpreter for Gymnasium environments. null means python3, or the one that has the package."},
    {"num_env_runners", count(c.num_env_runners, 0, 4096), kOnline | kWorkers,
     "Python processes that share the environments. 0 means up to one for each core."},
    {"evaluation_num_env_runners", count(c.evaluation_num_env_runners, 0, 4096), kWorkers | kPlayable | kIncidental,
     "The same, for evaluation."},
    {"max_env_restarts", count(c.max_env_restarts, 0), kWorkers | kPlayable,
     "How often Python processes that crash or hang are replaced before the run fails."},
    {"env_timeout_seconds", positive(c.env_timeout_seconds), kWorkers | kPlayable,
     "When a step or a reset counts as hung. Starting up may take five times as long."},
    {"seed", count(c.seed, 0), kFixedByRun | kIncidental,
     "With the same seed and threads, a run has the same weights at the same step."},
    {"init_from", text(c.init_from), kAlways,
     "A run or a checkpoint whose weights a new run starts from."},
    {"algorithm", choice(c.algorithm, algorithm_names()), kFixedByModel,
     "DreamerV3, behaviour cloning, or one of two kinds of cloning that favour the actions that went well."},

    {"offline", flag(c.offline), kDreamer | kData | kFixedByRun,
     "Train Dreamer on the data alone, and use the environment only for its spaces and to evaluate."},
    {"data.path", paths(c.data.paths), kData,
     "Files, folders or patterns of recorded data. --data replaces it."},
    {"data.columns", column_map(c.data), kData,
     "A table's columns, where they do not have the usual names."},
    {"data.action_units", choice(c.data.action_units, {"auto", "env", "normalized"}), kData,
     "How continuous actions were stored. auto follows the format, and refuses values that speak against it."},
    {"data.clip_actions", flag(c.data.clip_actions), kData, "Clip stored actions to the action space."},
    {"data.obs_scale", numbers(c.data.obs_scale), kData,
     "Multiplies stored observations, element by element."},
    {"data.obs_offset", numbers(c.data.obs_offset), kData,
     "Is then added, to give the environment's units."},
    {"data.image_size", sides(c.data.image_size), kData,
     "Resizes recorded images to [height, width], or to a square of one number's side."},
    {"data.decimal", choice(c.data.decimal, {"auto", "point", "comma"}), kData,
     "The decimal mark of CSV files. auto takes it from each file's own numbers."},
    {"data.held_out", number(c.data.held_out, 0, 0.9), kOffline | kData | kFixedByRun,
     "The share of episodes kept for a loss. null means 0.1, or 0 when cloning with an environment."},
    {"data.replay_share", number(c.data.replay_share, 0, 1), kOnline | kData,
     "The least share of Dreamer's batches that demonstrations keep as the replay grows."},
    {"data.memory_mb", positive(c.data.memory_mb), kData,
     "Memory for the data; the rest lies on disk. null means a quarter of the machine's."},
    {"dataset_num_iters_per_learner", count(c.data.updates_per_iteration, 1, 1'000'000'000), kOffline,
     "Updates in an iteration, on data alone. null means one epoch."},
    {"prefetch_batches", count(c.data.prefetch_batches, 0, 64), kOffline,
     "Batches of data that are drawn ahead."},

    {"fcnet_hiddens", counts(c.cloning.hiddens, 1, kMostUnits), kCloning | kFixedByModel,
     "A cloned policy's hidden layers."},
    {"fcnet_activation", choice(c.cloning.activation, {"tanh", "relu"}), kCloning | kFixedByModel,
     "Their activation."},
    {"memory_units", count(c.cloning.memory_units, 0, kMostUnits), kCloning | kFixedByModel,
     "The width of a cloned policy's GRU, which remembers the episode so far. 0 means no memory."},
    {"max_seq_len", count(c.cloning.window, 2, 4096), kCloning | kMemory,
     "Steps that the GRU's gradient reaches back. It learns best what pays within that many."},
    {"action_chunk", count(c.cloning.chunk, 1, 256), kCloning | kFixedByModel,
     "Choose this many continuous actions at once, by flow matching, which keeps different ways of acting apart. null means one Gaussian."},
    {"train_batch_size_per_learner", count(c.cloning.batch_size, 1, 1 << 20), kCloning,
     "Steps in each learner's batch, when cloning."},
    {"lr", schedule(c.cloning.optimizer.learning_rate), kCloning, "The learning rate, when cloning."},
    {"grad_clip", positive(c.cloning.optimizer.clip), kCloning,
     "The largest norm of the gradient, when cloning."},
    {"average_weights", flag(c.cloning.averages_weights), kCloning,
     "Act with an average of the weights over about the last tenth of the run, when cloning."},
    {"beta", number(c.cloning.beta, 0, 1000), kWeighted,
     "How strongly MARWIL and IQL favour good actions. 0 is plain cloning."},
    {"expectile", number(c.cloning.expectile, 0.5, 0.999), kIql,
     "Where IQL values a state, from its mean recorded action at 0.5 to its best near 1."},
    {"vf_coeff", number(c.cloning.value_weight, 0, 1e6), kMarwil, "The weight of MARWIL's value loss."},
    {"bc_logstd_coeff", number(c.cloning.log_deviation_weight, 0, 1000), kMarwil | kGaussian,
     "How much MARWIL rewards a wide Gaussian."},
    {"moving_average_sqd_adv_norm_start", positive(c.cloning.advantage_start), kMarwil,
     "MARWIL's first mean squared advantage. null means the variance of the data's returns."},
    {"moving_average_sqd_adv_norm_update_rate", number(c.cloning.advantage_rate, 0, 1), kMarwil,
     "How far that mean moves towards each batch's."},

    {"recipe", recipe(c.recipe), kDreamer | kFixedByModel,
     "The version of DreamerV3: RLlib's, or the one in Nature. Each has its own defaults."},
    {"model_size", model_size(c), kDreamer | kFixedByModel,
     "The first paper's XS to XL, a smaller size, or with recipe=2025 its 1m to 400m."},
    {"model.recurrent_units", count(c.model.recurrent_units, 1, kMostUnits), kDreamer | kFixedByModel,
     "Replaces the size's GRU width."},
    {"model.dense_units", count(c.model.dense_units, 1, kMostUnits), kDreamer | kFixedByModel,
     "Replaces the size's MLP width."},
    {"model.layers", count(c.model.layers, 1, 64), kDreamer | kFixedByModel,
     "Replaces the size's MLP depth."},
    {"model.conv_multiplier", count(c.model.conv_multiplier, 1, 1024), kDreamer | kFixedByModel,
     "Replaces the size's channels after the first convolution."},
    {"model.categoricals", count(c.model.categoricals, 1, 1024), kDreamer | kFixedByModel,
     "Replaces the size's number of latent categoricals."},
    {"model.classes", count(c.model.classes, 2, 1024), kDreamer | kFixedByModel,
     "Replaces the size's classes in each categorical."},
    {"symlog_obs", flag_or_auto(c.symlog_obs), kFixedByModel,
     "Squash observations with symlog. auto means for Dreamer all but images with a known range."},
    {"standardize_obs", flag(c.standardize_obs), kFixedByModel,
     "Scale vector observations by the mean and deviation of the prefill or the data, before symlog. Without dreams, those go on to follow the replay."},
    {"pixel_range", interval(c.pixel_range), kFixedByModel,
     "The values that count as black and white in every image. null means each image's own range."},
    {"brighten_images", flag(c.brighten_images), kDreamer | kFixedByModel,
     "Scale each bounded image until its brightest pixel so far is white. Not with pixel_range or symlog_obs=true."},
    {"bound_dynamics_actions", flag(c.bound_dynamics_actions), kDreamer | kFixedByModel,
     "Scale continuous actions back to [-1, 1] before the world model sees them. RLlib does not."},
    {"strided_convolutions", flag(c.strided_convolutions), kRecipeOf2025 | kFixedByModel,
     "In recipe 2025, stride as the paper does. The author's code pools and upsamples, which is slower."},
    {"decode_images", flag(c.decode_images), kDreamer | kFixedByModel,
     "Learn to draw images. false predicts their embedding, which is faster, but dreams have no pictures."},
    {"actor_unimix", flag(c.actor_unimix), kDreamer | kRecipeOf2025 | kFixedByModel,
     "In recipe 2025, mix 1% of the uniform into discrete actions as the paper does. The author's code does not."},

    {"batch_size_B", count(c.batch_size, 1, 65536), kDreamer, "Rows in a batch."},
    {"batch_length_T", count(c.batch_length, 1, 4096), kDreamer, "Steps in each row."},
    {"horizon_H", count(c.horizon, 0, 1024), kDreamer,
     "Steps in each dream. With 0, the actor and a critic of actions learn from the replay instead."},
    {"gamma", discount(c), kDiscount,
     "The discount. auto is 0.99, or down to 0.95 in an environment whose time limit is short."},
    {"gae_lambda", number(c.gae_lambda, 0, 1), kDreamer, "The weight of long returns against the critic."},
    {"entropy_scale", number(c.entropy_scale, 0, 1000), kDreamer,
     "The weight of the actor's entropy. Without dreams the weight is tuned, and this is its floor."},
    {"return_normalization_decay", number(c.return_normalization_decay, 0, 1), kDreamer,
     "The decay of the running statistics that scale returns."},
    {"soft_continues", flag(c.soft_continues), kDreamer | kDreams | kRecipeOf2023,
     "Discount dreams by the probability that they go on, instead of rounding it to 0 or 1."},
    {"replay_value_scale", number(c.replay_value_scale, 0, 1000), kDreamer | kDreams | kCritic,
     "The weight of the critic's loss on replayed rewards, which also trains the world model."},
    {"imitation_scale", number(c.imitation_scale, 0, 1000), kDreamer | kData | kActor,
     "How strongly the actor keeps to the data's actions. That fades as the data's share of the replay does."},
    {"train_actor", flag(c.train_actor), kDreamer, "Train the actor. Needs train_critic."},
    {"train_critic", flag(c.train_critic), kDreamer, "Train the critic."},
    {"world_model_lr", schedule(c.world_model.learning_rate), kDreamer,
     "The world model's learning rate."},
    {"actor_lr", schedule(c.actor.learning_rate), kDreamer, "The actor's learning rate."},
    {"critic_lr", schedule(c.critic.learning_rate), kDreamer, "The critic's learning rate."},
    {"world_model_grad_clip_by_global_norm", positive(c.world_model.clip), kDreamer,
     "The largest norm of the world model's gradient."},
    {"actor_grad_clip_by_global_norm", positive(c.actor.clip), kDreamer,
     "The largest norm of the actor's gradient."},
    {"critic_grad_clip_by_global_norm", positive(c.critic.clip), kDreamer,
     "The largest norm of the critic's gradient."},
    {"adaptive_grad_clip", positive(c.adaptive_clip), kDreamer,
     "The largest norm of each tensor's gradient, as a share of the tensor's own."},
    {"warmup_updates", count(c.warmup_updates, 0), kDreamer,
     "Updates over which the learning rates rise from 0."},

    {"use_curiosity", flag(c.use_curiosity), kOnline,
     "Reward dreams for what an ensemble of models disagrees on."},
    {"intrinsic_rewards_scale", number(c.intrinsic_rewards_scale, 0, 1e6), kCuriosity,
     "The weight of that disagreement."},
    {"extrinsic_rewards_scale", number(c.extrinsic_rewards_scale, 0, 1e6), kCuriosity,
     "The weight of the task's reward beside it. 0 explores with no task."},
    {"curiosity_lr", schedule(c.curiosity.learning_rate), kCuriosity, "The ensemble's learning rate."},
    {"curiosity_grad_clip_by_global_norm", positive(c.curiosity.clip), kCuriosity,
     "The largest norm of the ensemble's gradient."},

    {"training_ratio", positive(c.training_ratio, 1e9), kOnline, "Steps replayed for each step played."},
    {"replay_buffer_config.capacity", count(c.replay_capacity, 1), kOnline,
     "Steps that the replay holds."},
    {"replay_buffer_config.memory_mb", positive(c.replay_memory_mb), kOnline,
     "Memory for the replay; the rest lies on disk. null means half of what training leaves free."},
    {"hindsight_share", number(c.hindsight_share, 0, 1), kOnline | kRecipeOf2023,
     "Where observations have goals, the share of the replay that desires what it later achieved."},
    {"prefill_steps", count(c.prefill_steps, 1), kOnline,
     "Steps before training, whose actions are random in recipe 2023. null means one batch's worth."},
    {"num_envs", count(c.num_envs, 1, 65536), kFixedByRun | kPlayable,
     "Environments that are played side by side. 1 means one for each learner."},
    {"rollout_fragment_length", count(c.rollout_fragment_length, 1, 100'000), kOnline,
     "Steps of each environment in one iteration."},
    {"sampling_parallel_to_training", flag(c.sampling_parallel), kOnline,
     "Play an iteration's steps while its updates run, which then do not see them yet."},
    {"explore", flag(c.explore), kOnline, "Sample actions while training, or take the most likely ones."},
    {"normalize_actions", flag(c.normalize_actions), kFixedByModel,
     "Map continuous actions from [-1, 1] to the environment's bounds."},

    {"evaluation_interval", count(c.evaluation_interval, 0), kIncidental,
     "Iterations between evaluations; one also ends the run. 0 or null turns them all off."},
    {"evaluation_duration", episodes_or_auto(c.evaluation_duration), kEnv | kIncidental,
     "Episodes in each evaluation. auto plays a few, and more to confirm the target, and skips evaluations to save time."},
    {"evaluation_explore", flag_or_auto(c.evaluation_explore), kPlayable,
     "Sample actions in evaluations and in the trained policy. auto evaluates both ways, and keeps the better."},
    {"evaluation_config", evaluation_changes(c.evaluation_config), kEnv | kEvaluated | kIncidental,
     "Changes to env_config and control_rate that hold only in evaluations."},
    {"evaluation_parallel_to_training", flag(c.evaluation_parallel), kIncidental,
     "Evaluate a copy of the weights while training goes on. It counts when the next falls due."},
    {"metrics_num_episodes_for_smoothing", count(c.smoothing_episodes, 1, 1'000'000), kOnline,
     "Episodes that the logged training return is averaged over."},
    {"log_every_steps", count(c.log_every_steps, 1), kIncidental,
     "Environment steps between rows of metrics.jsonl; updates, on data alone."},
    {"checkpoint_every_seconds", positive(c.checkpoint_every_seconds), kIncidental,
     "Time between checkpoints. Each best evaluation and the run's end also save one."},
    {"checkpoint_every_steps", count(c.checkpoint_every_steps, 1), kIncidental,
     "The same in steps, as log_every_steps counts them."},
    {"checkpoints_kept", count(c.checkpoints_kept, 1, 1'000'000), kIncidental,
     "How many of the last checkpoints are kept, beside the best."},
    {"report_individual_batch_item_stats", flag(c.report_item_stats), kDreamer | kIncidental,
     "Log the losses' terms before they are averaged."},
    {"report_images_and_videos", flag(c.report_images), kDreamer | kIncidental,
     "Log a reconstruction every 100 iterations."},
    {"report_dream_data", flag(c.report_dreams), kDreamer | kIncidental,
     "Log dreams every 100 iterations."},
    {"stop.env_steps", count(c.stop.env_steps, 0), kOnline | kIncidental,
     "Stop after this many environment steps."},
    {"stop.updates", count(c.stop.updates, 0), kIncidental, "Stop after this many updates."},
    {"stop.iterations", count(c.stop.iterations, 0), kIncidental, "Stop after this many iterations."},
    {"stop.seconds", positive(c.stop.seconds), kIncidental, "Stop after training for this long."},
    {"stop.eval_return", target_return(c.stop), kEnv | kIncidental,
     "Stop when an evaluation reaches this return. solved means the environment's own target."},

    {"num_learners", count(c.num_learners, 0, 4096), kAlways,
     "Processes that share the batch, the environments and the threads. 0 means one, or all that mpiexec started."},
    {"device", device(c.device), kPlayable | kIncidental,
     "Where to compute. Learners take one GPU each, from number N on."},
    {"cuda_graphs", flag(c.cuda_graphs), kGpu | kPlayable | kIncidental,
     "On a GPU, capture the update and a step of acting once, and then replay them."},
    {"precision", choice(c.precision, {"float32", "tf32", "bfloat16", "float16"}), kAlways,
     "The arithmetic of an update's products and convolutions. tf32 needs a GPU, and holds for acting too. float16 scales its losses."},
    {"threads", count(c.threads, 1, 1024), kPlayable | kIncidental,
     "CPU threads. null means one for each core."},
    {"kernels", choice(c.kernels, {"fused", "cuda", "plain"}), kPlayable,
     "fused is fast; cuda adds Reverie's own GPU kernels, which no GPU has run yet; plain uses only libtorch's operations, and is their definition."},
  };
  // clang-format on
}

std::optional<std::string_view> why_unused(const Setting& setting, const Config& config) {
  using namespace trait;
  const Config& c = config;
  const bool has_data = !c.data.paths.empty();
  // clang-format off
  const auto conditions = std::to_array<std::tuple<uint32_t, bool, std::string_view>>({
    {kDreamer, c.reads(kDreamer), "Dreamer; cloning has lr, fcnet_hiddens and train_batch_size_per_learner"},
    {kRecipeOf2023, c.recipe == 2023, "recipe=2023"},
    {kRecipeOf2025, c.recipe == 2025, "recipe=2025"},
    {kDreams, c.dreams(), "runs that dream, as with horizon_H=10"},
    {kCritic, c.train_critic, "training with train_critic"},
    {kActor, c.train_actor, "training with train_actor"},
    {kCloning, c.reads(kCloning),
     "algorithm=bc, marwil or iql; Dreamer has world_model_lr, actor_lr, critic_lr, model_size and batch_size_B"},
    {kWeighted, c.reads(kWeighted), "algorithm=marwil or iql"},
    {kMarwil, c.reads(kMarwil), "algorithm=marwil"},
    {kIql, c.reads(kIql), "algorithm=iql"},
    {kMemory, c.cloning.has_memory(), "a policy with memory, as with memory_units=64"},
    {kGaussian, !c.cloning.chunk, "a Gaussian, and action_chunk replaces that"},
    {kDiscount, c.reads(kDiscount), "Dreamer, MARWIL and IQL"},
    {kOnline, !c.is_offline(), "training that plays an environment; a run on data alone counts updates"},
    {kOffline, c.is_offline(), "training on data alone"},
    {kData, c.is_offline() || has_data, "runs with --data"},
    {kEnv, !c.env.empty() || !has_data, "runs with an environment"},
    {kWorkers, c.may_use_workers(), "an environment in worker processes, as with num_env_runners=1"},
    {kEvaluated, c.evaluates(), "runs with evaluations"},
    {kCuriosity, c.use_curiosity, "runs with use_curiosity=true"},
    {kGpu, c.device != "cpu", "a GPU"},
  });
  // clang-format on
  for (const auto& [condition, holds, purpose] : conditions) {
    if ((setting.traits & condition) != 0 && !holds) return purpose;
  }
  return std::nullopt;
}

Json values_with(uint32_t trait, Config config) {
  Json values = Json::object();
  for (const Setting& setting : settings_of(config)) {
    if ((setting.traits & trait) != 0) values[setting.name] = setting.binding.get();
  }
  return values;
}

}  // namespace reverie
