#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/algorithms.h"
#include "config/recipe.h"
#include "config/schedule.h"
#include "reverie/policy.h"
#include "spaces/scaling.h"

namespace reverie {

/// The dimensions and structure of a model. The letters are the paper's.
struct ModelSize {
  int64_t recurrent_units;       // D
  int64_t dense_units;           // U
  int64_t layers;                // L
  int64_t conv_multiplier;       // m
  int64_t categoricals;          // K
  int64_t classes;               // C
  int64_t ensemble_members = 0;  // For curiosity.
  bool bounds_actions = true;    // Whether actions are bounded before the dynamics see them.
  bool strided = false;          // Whether wide convolutions stride, or pool and upsample.
  bool decodes_images = true;
  bool actor_unimix = true;
  bool dreams = true;  // If false, an action-value critic learns from the replay buffer.
  Recipe recipe;

  int64_t latent_width() const { return categoricals * classes; }
  int64_t feature_width() const { return recurrent_units + latent_width(); }
  /// Returns the size of one model state as the replay buffer stores it.
  int64_t state_bytes() const { return 2 * (recurrent_units + categoricals); }
};

/// Returns the names of a recipe's sizes, smallest first: nano to XL, or 1m to 400m.
std::vector<std::string> model_size_names(int64_t recipe);

/// Dimensions that replace those of the named size.
struct ModelOverrides {
  std::optional<int64_t> recurrent_units;
  std::optional<int64_t> dense_units;
  std::optional<int64_t> layers;
  std::optional<int64_t> conv_multiplier;
  std::optional<int64_t> categoricals;
  std::optional<int64_t> classes;
};

struct OptimizerConfig {
  Schedule learning_rate;
  std::optional<double> clip;
};

/// Training ends at the first of these that is met.
struct StopConfig {
  std::optional<int64_t> env_steps;
  std::optional<int64_t> updates;
  std::optional<int64_t> iterations;
  std::optional<double> seconds;
  std::optional<double> eval_return;
  bool when_solved = false;  // Use the environment's "solved" threshold as `eval_return`.
};

/// Says where the recorded data is, how to read it and how to sample from it.
struct DataConfig {
  std::vector<std::string> paths;
  std::map<std::string, std::string> columns;  // Each as one line of YAML.
  std::string action_units = "auto";
  bool clip_actions = true;
  std::vector<double> obs_scale;
  std::vector<double> obs_offset;
  std::vector<int64_t> image_size;  // The height and the width, or one number for both.
  std::string decimal = "auto";
  std::optional<double> held_out;
  double replay_share = 0.25;
  std::optional<double> memory_mb;
  std::optional<int64_t> updates_per_iteration;
  int64_t prefetch_batches = 2;
};

/// Behaviour cloning, MARWIL and IQL.
struct CloningConfig {
  std::vector<int64_t> hiddens = {256, 256};
  std::string activation = "tanh";
  int64_t memory_units = 0;
  int64_t window = 32;
  std::optional<int64_t> chunk;  // Actions per chunk, for flow matching. Unset means a Gaussian.
  int64_t batch_size = 2000;
  OptimizerConfig optimizer = {.learning_rate = Schedule::constant(1e-4)};
  bool averages_weights = false;
  double beta = 1;
  double expectile = 0.7;
  double value_weight = 1;
  double log_deviation_weight = 0;
  std::optional<double> advantage_start;
  double advantage_rate = 0.01;

  bool has_memory() const { return memory_units > 0; }
};

/// An environment's arguments by name, each as one line of YAML.
using EnvConfig = std::map<std::string, std::string>;

struct GivenEnv;

/// All the settings of a run. settings.cpp gives each member its name, range and help.
struct Config {
  std::string env;
  // These four are not settings, and are never stored.
  std::shared_ptr<const GivenEnv> given_env;
  std::string env_refusal;  // If set, the reason why a stored run's `env` must not be started.
  /// The presets' settings for images, as key=value. `for_observation` applies or drops them.
  std::vector<std::string> changes_for_images;
  bool num_envs_is_given = false;  // The user set num_envs, so a batched simulator must match it.
  EnvConfig env_config;
  std::string autoreset_mode = "auto";
  std::optional<double> control_rate;  // Infinite if the environment sets the pace.
  std::map<std::string, std::string> obs_keys;
  int64_t least_image_values = 0;
  bool find_action_mask = true;
  std::optional<std::pair<double, double>> action_bounds;
  std::optional<int64_t> action_repeat;
  std::optional<int64_t> max_episode_steps;
  std::optional<std::string> python;
  int64_t num_env_runners = 0;
  int64_t evaluation_num_env_runners = 0;
  int64_t max_env_restarts = 3;
  double env_timeout_seconds = 60;
  int64_t seed = 0;

  std::optional<std::string> init_from;
  std::string algorithm = algorithms()[0].name;
  bool offline = false;
  DataConfig data;
  CloningConfig cloning;

  int64_t recipe = 2023;
  std::string model_size = "XS";
  ModelOverrides model;
  std::optional<bool> symlog_obs;
  bool standardize_obs = false;
  std::optional<std::pair<double, double>> pixel_range;
  bool brighten_images = false;
  bool bound_dynamics_actions = true;
  bool strided_convolutions = false;
  bool decode_images = true;
  bool actor_unimix = true;

  int64_t batch_size = 16;
  int64_t batch_length = 64;
  int64_t horizon = 15;
  double gamma = 0.997;
  bool gamma_fits_time_limit = false;  // gamma=auto, until the run's plan has resolved it.
  double gae_lambda = 0.95;
  double entropy_scale = 3e-4;
  double return_normalization_decay = 0.99;
  bool soft_continues = false;
  double replay_value_scale = 0;
  double imitation_scale = 1;
  bool train_actor = true;
  bool train_critic = true;
  OptimizerConfig world_model = {.learning_rate = Schedule::constant(1e-4), .clip = 1000};
  OptimizerConfig actor = {.learning_rate = Schedule::constant(3e-5), .clip = 100};
  OptimizerConfig critic = {.learning_rate = Schedule::constant(3e-5), .clip = 100};
  std::optional<double> adaptive_clip;
  int64_t warmup_updates = 0;

  bool use_curiosity = false;
  double intrinsic_rewards_scale = 100;
  double extrinsic_rewards_scale = 1;
  OptimizerConfig curiosity = {.learning_rate = Schedule::constant(1e-4), .clip = 100};

  double training_ratio = 1024;
  int64_t replay_capacity = 1'000'000;
  std::optional<double> replay_memory_mb;
  double hindsight_share = 0;
  std::optional<int64_t> prefill_steps;
  int64_t num_envs = 1;
  int64_t rollout_fragment_length = 1;
  bool sampling_parallel = false;
  bool explore = true;
  bool normalize_actions = true;

  std::optional<int64_t> evaluation_interval = 1000;
  std::optional<int64_t> evaluation_duration = 10;  // Unset means auto: as many as needed.
  std::optional<bool> evaluation_explore = false;   // Unset means auto: try both modes.
  bool evaluation_parallel = false;
  std::map<std::string, std::string> evaluation_config;  // Settings, each as one line of YAML.
  int64_t smoothing_episodes = 1;
  int64_t log_every_steps = 200;
  double checkpoint_every_seconds = 600;
  std::optional<int64_t> checkpoint_every_steps;
  int64_t checkpoints_kept = 3;
  bool report_item_stats = false;
  bool report_images = false;
  bool report_dreams = false;
  StopConfig stop;

  int64_t num_learners = 0;
  std::string device = "auto";
  bool cuda_graphs = true;
  std::string precision = "float32";
  std::optional<int64_t> threads;
  std::string kernels = "fused";

  Recipe recipe_parts() const;
  ModelSize sizes() const;
  Scaling scaling() const;
  /// Returns whether the environment is an object in the caller's program. `env` is then a label
  /// such as "<Arm>".
  bool env_is_given() const { return env.starts_with('<') && env.ends_with('>'); }
  /// Returns the description of the chosen algorithm.
  const Algorithm& about() const;
  bool reads(uint32_t group) const { return (about().settings & group) != 0; }
  /// Returns whether training uses only recorded data. Evaluation may still use an environment.
  bool is_offline() const {
    return !about().plays_env || ((offline || env.empty()) && !data.paths.empty());
  }
  /// Returns the name of the metric that measures the run's progress.
  std::string step_name() const { return is_offline() ? "updates" : "env_steps"; }
  /// Returns the default settings for this kind of run.
  Config defaults() const;
  /// Returns the most actions that an episode can have, if that is limited. `time_limit` counts the
  /// environment's own steps, before `action_repeat`.
  std::optional<int64_t> most_actions(std::optional<int64_t> time_limit) const;
  bool is_real_time() const { return control_rate && !is_offline(); }
  /// Returns whether the environment may run in Python worker processes.
  bool may_use_workers() const {
    return !env_is_given() || num_env_runners > 0 || evaluation_num_env_runners > 0 ||
           learners() > 1;
  }
  bool dreams() const { return horizon > 0; }
  int64_t learners() const { return num_learners > 1 ? num_learners : 1; }
  BatchSpec batch() const { return about().batch(*this); }
  int64_t batch_slots() const { return batch().slots(); }
  bool replays_windows() const { return recipe_parts().replays_windows && !is_offline(); }
  bool wants_hindsight() const {
    return hindsight_share > 0 && !replays_windows() && !is_offline();
  }
  /// Returns the number of steps to collect before the first update. By default, that gives the
  /// replay buffer as many steps (or windows, if it replays those) as a batch has steps.
  int64_t prefill() const {
    return prefill_steps.value_or(batch_slots() +
                                  (replays_windows() ? num_envs * batch_length : 0));
  }
  Mode training_mode() const { return explore ? Mode::kExplore : Mode::kEvaluate; }
  /// Returns the mode to evaluate in. With evaluation_explore=auto, that is `better`: the mode that
  /// won when both were evaluated. Until then only a flow policy samples, because only its samples
  /// are known to resemble the data.
  Mode evaluation_mode(std::optional<Mode> better = std::nullopt) const {
    if (!evaluation_explore && better) return *better;
    return evaluation_explore.value_or(cloning.chunk.has_value()) ? Mode::kExplore
                                                                  : Mode::kEvaluate;
  }
  bool evaluates() const { return evaluation_interval.value_or(0) > 0; }
};

}  // namespace reverie
