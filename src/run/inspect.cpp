#include "run/inspect.h"

#include "core/errors.h"
#include "report/comparison.h"
#include "report/image_files.h"

namespace reverie {
namespace {

Spaces without_bounds(Spaces spaces) {
  for (auto& [key, field] : spaces.action) field.low = field.high = {};
  return spaces;
}

Array frame_of(const Stage& stage, const Arrays& observation) {
  if (std::optional<Array> rendered = stage.envs->render()) return *rendered;
  for (const auto& [key, field] : stage.envs->description().spaces.observation) {
    if (field.is_image()) return as_picture(observation.at(key), field);
  }
  throw InputError("--video: {} has no image to observe, and no render_mode 'rgb_array'",
                   stage.config.env);
}

}  // namespace

Stage::Stage(const Checkpoint& checkpoint, const std::optional<std::string>& env, PoolOptions pool)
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
  pool.size = evaluation_pool(config, pool.size).size;
  pool.workers = config.evaluation_num_env_runners;
  envs = open_envs(config, pool);

  const Spaces& spaces = envs->description().spaces;
  const Spaces& trained = checkpoint.plan.spaces;
  if (from_data_alone ? without_bounds(spaces) != without_bounds(trained) : spaces != trained) {
    throw InputError(
        "{} has observation ({}) and action ({}), but the agent was trained on ({}) and ({}){}",
        config.env, describe(spaces.observation), describe(spaces.action),
        describe(trained.observation), describe(trained.action),
        from_data_alone
            ? "; name the environment when training, so that no space has to be inferred"
            : "");
  }
  units = {.space = config.data.action_units == "normalized" ? spaces.action : trained.action,
           .normalized = config.normalize_actions ||
                         (from_data_alone && config.data.action_units == "normalized")};
}

Evaluation evaluate(const Checkpoint& checkpoint, const std::optional<std::string>& env,
                    int64_t episodes, uint64_t seed, const std::optional<Path>& video) {
  const Stage stage(checkpoint, env, {.size = episodes, .renders = video.has_value()});
  EvaluationOptions options{
      .episodes = episodes, .seed = derive(seed, Purpose::kEvaluation), .units = stage.units};
  Gif gif(stage.envs->description().frames_per_second);
  if (video)
    options.watch = [&](const Arrays& observation) { gif.add(frame_of(stage, observation)); };
  Evaluation evaluation = evaluate(*checkpoint.agent, *stage.envs, stage.config, options);
  if (video) write_file(*video, gif.finish());
  return evaluation;
}

}  // namespace reverie
