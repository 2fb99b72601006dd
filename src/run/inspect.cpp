#include "run/inspect.h"

#include "core/errors.h"
#include "run/collector.h"
#include "run/setup.h"

namespace reverie {
namespace {

Spaces without_bounds(Spaces spaces) {
  for (auto& [key, field] : spaces.action) field.low = field.high = {};
  return spaces;
}

Batch played_row(const Checkpoint& checkpoint, int64_t steps, uint64_t seed) {
  Stage stage(checkpoint, std::nullopt, 1);
  stage.config.seed = static_cast<int64_t>(seed);
  Collector collector(stage.config, *stage.envs, Replay(checkpoint.plan.spaces, 1, 4 * steps));
  const auto policy = checkpoint.agent->policy({.explore = stage.config.explore, .seed = seed});
  while (collector.env_steps() < 4 * steps) collector.step(*policy);
  Rng rng(derive(seed, Purpose::kReplay));
  return collector.replay().sample(steps, 1, rng);
}

Batch recorded_row(const Checkpoint& checkpoint, int64_t steps, uint64_t seed) {
  const Setup setup(checkpoint.plan.config, std::filesystem::temp_directory_path(),
                    [] { return false; });
  if (!setup.dataset || setup.plan.spaces != checkpoint.plan.spaces)
    throw InputError("the run's data has changed");
  Rng rng(derive(seed, Purpose::kReplay));
  return Replay(setup.plan.spaces, 0, 0, {setup.dataset->training.stream}).sample(steps, 1, rng);
}

}  // namespace

Stage::Stage(const Checkpoint& checkpoint, const std::optional<std::string>& env, int64_t episodes,
             const std::function<bool()>& cancelled)
    : config(checkpoint.plan.config) {
  // Bounds that came from data are a guess, and normalized data has none.
  const bool from_data_alone = config.env.empty();
  if (from_data_alone && !env)
    throw InputError("this run learned from data alone; name an environment with --env");
  if (env && *env != config.env) {
    config.env = *env;
    config.env_config.clear();
    anchor_paths(config);
  }
  PoolOptions pool = evaluation_pool(config, episodes);
  pool.cancelled = cancelled;
  envs = open_envs(config, pool);

  const Spaces& spaces = envs->description().spaces;
  const Spaces& trained = checkpoint.plan.spaces;
  if (from_data_alone ? without_bounds(spaces) != without_bounds(trained) : spaces != trained) {
    throw InputError(
        "{} has observation ({}) and action ({}), but the agent was trained on ({}) and ({})",
        config.env, describe(spaces.observation), describe(spaces.action),
        describe(trained.observation), describe(trained.action));
  }
  units = {.space = config.data.action_units == "normalized" ? spaces.action : trained.action,
           .normalized = config.normalize_actions};
}

Evaluation evaluate(const Checkpoint& checkpoint, const std::optional<std::string>& env,
                    int64_t episodes, uint64_t seed) {
  const Stage stage(checkpoint, env, episodes);
  return evaluate(
      *checkpoint.agent, *stage.envs, stage.config,
      {.episodes = episodes, .seed = derive(seed, Purpose::kEvaluation), .units = stage.units});
}

Arrays dream(const Checkpoint& checkpoint, const DreamOptions& options) {
  const Config& config = checkpoint.plan.config;
  if (config.clones()) return checkpoint.agent->dream(Batch({}, 0, 0), options);
  const auto row = config.is_offline() ? recorded_row : played_row;
  return checkpoint.agent->dream(row(checkpoint, options.burn_in + options.horizon,
                                     derive(options.seed, Purpose::kEvaluation)),
                                 options);
}

}  // namespace reverie
