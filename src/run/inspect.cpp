#include "run/inspect.h"

#include "core/errors.h"
#include "run/collector.h"

namespace reverie {
namespace {

void check_spaces(const Config& config, const EnvPool& envs, const Spaces& trained) {
  const Spaces& spaces = envs.description().spaces;
  if (spaces == trained) return;
  throw InputError(
      "{} has observation ({}) and action ({}), but the agent was trained on ({}) and ({})",
      config.env, describe(spaces.observation), describe(spaces.action),
      describe(trained.observation), describe(trained.action));
}

}  // namespace

Evaluation evaluate(const Checkpoint& checkpoint, const std::optional<std::string>& env,
                    int64_t episodes, uint64_t seed) {
  Config config = checkpoint.plan.config;
  if (env && *env != config.env) {
    config.env = *env;
    config.env_config.clear();
    anchor_paths(config);
  }
  const auto envs = open_envs(config, evaluation_pool(config, episodes));
  check_spaces(config, *envs, checkpoint.plan.spaces);
  return evaluate(*checkpoint.agent, *envs, config, episodes, derive(seed, Purpose::kEvaluation));
}

Arrays dream(const Checkpoint& checkpoint, const DreamOptions& options) {
  const int64_t steps = options.burn_in + options.horizon;
  const uint64_t seed = derive(options.seed, Purpose::kEvaluation);
  Config config = checkpoint.plan.config;
  config.seed = static_cast<int64_t>(seed);
  config.replay_capacity = 4 * steps;
  const auto envs = open_envs(config);
  check_spaces(config, *envs, checkpoint.plan.spaces);

  Collector collector(config, *envs);
  const auto policy = checkpoint.agent->policy({.explore = config.explore, .seed = seed});
  while (collector.env_steps() < config.replay_capacity) collector.step(*policy);
  Rng rng(derive(seed, Purpose::kReplay));
  return checkpoint.agent->dream(collector.replay().sample(steps, 1, rng), options);
}

}  // namespace reverie
