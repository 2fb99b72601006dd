#include "api/evaluate.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "report/comparison.h"
#include "report/image_files.h"
#include "train/loaded_agent.h"

namespace reverie {
namespace {

Spaces without_bounds(Spaces spaces) {
  for (auto& [key, field] : spaces.action) field.low = field.high = {};
  return spaces;
}

Array frame_of(const EvalEnvs& eval, const Arrays& observation) {
  if (std::optional<Array> rendered = eval.envs->render()) return *rendered;
  for (const auto& [key, field] : eval.envs->description().spaces.observation) {
    if (field.is_image()) return as_picture(observation.at(key), field);
  }
  throw InputError("--video: {} has no image to observe, and no render_mode 'rgb_array'",
                   eval.config.env);
}

}  // namespace

EvalEnvs::EvalEnvs(const Checkpoint& checkpoint, const Config& settings, const EnvChoice& env,
                   PoolOptions pool)
    : config(for_playing(settings, {.env = env.name})) {
  // Bounds that came from data are a guess, and normalized data has none.
  const bool from_data_alone = checkpoint.manifest.config.env.empty();
  if (config.env.empty())
    throw InputError("this run learned from data alone; name an environment with --env");
  config.given_env = env.given;
  config.find_action_mask = checkpoint.plan.spaces.observation.contains(kOfferedMask);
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
        from_data_alone ? "; train again with the environment named, so that the agent uses only "
                          "what the environment provides"
                        : "");
  }
  units = {.space = config.data.action_units == "normalized" ? spaces.action : trained.action,
           .normalized = config.normalize_actions ||
                         (from_data_alone && config.data.action_units == "normalized")};
}

Evaluation evaluate(const Checkpoint& checkpoint, const PlayOptions& play) {
  const EvalEnvs eval(
      checkpoint,
      for_playing(checkpoint.plan.config, {.env = play.env.name, .assignments = play.assignments}),
      play.env,
      {.size = play.episodes, .renders = play.video.has_value(), .cancelled = play.cancelled});
  EvaluationOptions options{.episodes = play.episodes,
                            .seed = derive(play.seed, Purpose::kEvaluation),
                            .mode = play.mode.value_or(checkpoint.mode()),
                            .units = eval.units,
                            .cancelled = play.cancelled};
  Gif gif(eval.envs->description().frames_per_second);
  if (play.video)
    options.watch = [&](const Arrays& observation) { gif.add(frame_of(eval, observation)); };
  Evaluation evaluation = evaluate(*checkpoint.agent, *eval.envs, eval.config, options);
  if (evaluation.episodes.empty()) throw Cancelled();
  if (evaluation.cut_off > 0) {
    throw InputError("an episode of {} had not ended after {} steps; give max_episode_steps",
                     eval.config.env, kLongestEpisode);
  }
  if (play.video) write_file(*play.video, gif.finish());
  return evaluation;
}

Json evaluation_json(const Evaluation& evaluation) {
  const std::optional<Estimate> success = evaluation.success_rate();
  const std::vector<double> lengths = evaluation.lengths();
  return {{"episodes", evaluation.episodes.size()},
          {"mean_return", evaluation.mean()},
          {"interval", or_null(estimate_mean(evaluation.returns()).interval)},
          {"std_return", evaluation.deviation()},
          {"returns", evaluation.returns()},
          {"mean_length", estimate_mean(lengths).mean},
          {"lengths", Shape(lengths.begin(), lengths.end())},
          {"success_rate", success ? Json(success->mean) : Json()},
          {"success_interval", success ? or_null(success->interval) : Json()},
          {"info", mean_info(evaluation.episodes)}};
}

void check_output(std::string_view name, const Path& file, std::string_view extension) {
  if (!extension.empty() && lowercase(file.extension().string()) != extension) {
    throw InputError("{}: got '{}'; expected a {} file", name, file.string(), extension);
  }
  const Path folder = absolute(file).parent_path();
  if (!is_directory(folder)) throw InputError("{}: there is no folder '{}'", name, folder.string());
  if (is_directory(file) || is_checkpoint(folder)) {
    throw InputError("{}: '{}' is a folder, or lies in a checkpoint", name, file.string());
  }
}

}  // namespace reverie
