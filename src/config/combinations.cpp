#include "config/settings.h"

#include <algorithm>

#include "base/errors.h"

namespace reverie {
namespace {

void check_shares(const Config& config) {
  const int64_t learners = config.learners();
  if (config.reads(trait::kDreamer) && config.batch_size % learners != 0) {
    throw InputError(
        "batch_size_B is {}, which does not divide among num_learners={}; give a multiple, such "
        "as {}",
        config.batch_size, learners, (config.batch_size / learners + 1) * learners);
  }
  if (config.is_real_time() && learners > 1)
    throw InputError(
        "control_rate needs one learner, because several learners would wait for each other; give "
        "num_learners=1");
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
        "replay_buffer_config.capacity is {}, but recipe=2025 needs {} to hold one sequence from "
        "each environment copy",
        config.replay_capacity, least);
  }
}

void check_memory(const Config& config) {
  const CloningConfig& cloning = config.cloning;
  if (!cloning.has_memory()) return;
  if (config.reads(trait::kMarwil))
    throw InputError("MARWIL cannot have memory; give algorithm=iql, or memory_units=0");
  if (const int64_t least = 2 * cloning.chunk.value_or(1);
      config.reads(trait::kIql) && cloning.window < least) {
    throw InputError(
        "max_seq_len is {}, but IQL needs two chunks of actions in each sequence; give {} or more",
        cloning.window, least);
  }
}

}  // namespace

void check_combinations(const Config& config) {
  check_shares(config);
  check_recipe(config);
  check_memory(config);
  if (config.replay_value_scale > 0 && config.train_critic && config.batch_length < 2) {
    throw InputError("replay_value_scale needs a batch_length_T of 2 or more; or set it to 0");
  }
  if (config.reads(trait::kDreamer) && !config.dreams()) {
    if (config.batch_length < 2)
      throw InputError("horizon_H=0 needs a batch_length_T of 2 or more");
    if (config.return_normalization_decay == 1)
      throw InputError("horizon_H=0 needs a return_normalization_decay below 1");
    if (config.is_offline() && config.train_actor && config.imitation_scale == 0) {
      throw InputError(
          "horizon_H=0 needs an environment to play or an imitation_scale, since data alone never "
          "corrects the values of untried actions; give horizon_H=10");
    }
  }
  if (!config.decode_images && config.batch_slots() < 2) {
    throw InputError("decode_images=false needs a batch of 2 or more steps");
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

}  // namespace reverie
