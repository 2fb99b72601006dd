#include "train/setup.h"

#include "base/errors.h"
#include "config/config_io.h"
#include "config/settings.h"
#include "data/columns.h"
#include "data/doubts.h"
#include "data/raw_dataset.h"
#include "report/units.h"

namespace reverie {
namespace {

/// Sets `num_envs` to the number of copies that a batched simulator chose. Throws InputError if
/// `num_envs` was given.
void take_count(Config& config, int64_t copies) {
  if (config.num_envs_is_given) {
    throw InputError(
        "the run has num_envs={}, but {} gives {} copies; make it accept num_envs, or leave "
        "num_envs out of a new run",
        config.num_envs, config.env, copies);
  }
  config.num_envs = copies;
  config.num_envs_is_given = true;
  check_combinations(config);
}

/// Checks the evaluation environment now, rather than hours into the run. Also takes the target
/// return from it, since that is the environment that the run must solve.
void check_evaluation_env(const Config& config, EnvDescription& env,
                          const std::function<bool()>& cancelled) {
  within("evaluation_config", [&] {
    const PoolOptions one = {.workers = std::min<int64_t>(1, config.evaluation_num_env_runners),
                             .cancelled = cancelled};
    const EnvDescription other = open_envs(for_evaluation(config), one)->description();
    if (other.spaces != env.spaces) {
      throw InputError("it gives observation ({}) and action ({}), but training has ({}) and ({})",
                       describe(other.spaces.observation), describe(other.spaces.action),
                       describe(env.spaces.observation), describe(env.spaces.action));
    }
    env.solved_return = other.solved_return;
  });
}

}  // namespace

Setup::Setup(const Config& config, const LearnerGroup& group, const Path& scratch,
             const std::function<bool()>& cancelled)
    : plan(prepare(config, group, scratch, cancelled)) {
  if (dataset) plan.found.data = dataset->checksum;
}

Plan Setup::prepare(Config config, const LearnerGroup& group, const Path& scratch,
                    const std::function<bool()>& cancelled) {
  const bool has_data = !config.data.paths.empty();
  if (!config.about().plays_env && !has_data)
    throw InputError("algorithm={} learns from recorded data; give --data PATH", config.algorithm);
  choose_gpu(config.device, group);  // Before any slow work.
  const Config own = share_of(config, group);
  std::optional<EnvDescription> env;
  if (!config.is_offline()) {
    envs = open_envs(config, {.size = own.num_envs,
                              .workers = own.num_env_runners,
                              .first = group.share(config.num_envs).first,
                              .cores = group.cores_each(),
                              .cancelled = cancelled});
    env = envs->description();
    if (envs->size() != own.num_envs) take_count(config, envs->size() * group.size());
  } else if (!config.env.empty()) {
    env = open_envs(config, {.cancelled = cancelled})->description();
  }
  if (env && env->is_batched && config.evaluation_num_env_runners > 1)
    throw InputError("{} is batched, so it cannot be spread over env runners", config.env);
  if (env && !config.evaluation_config.empty()) check_evaluation_env(config, *env, cancelled);
  if (env && !has_data) return {config, *env, group};

  const data::RawDataset raw(own, {.env = env, .scratch = scratch, .cancelled = cancelled});
  const bool needs_order =
      config.about().needs_rewards || config.batch().steps > 1 || config.batch().chunk > 1;
  data::refuse_doubts(raw, config, needs_order ? data::Reliance::kOrder : data::Reliance::kValues);
  dataset.emplace(raw, own, scratch);
  warnings = data::omissions(raw, config);
  data_summary =
      fmt::format("{} steps in {} episode{}", format_count(raw.steps()),
                  format_count(std::ssize(raw.episodes())), raw.episodes().size() == 1 ? "" : "s");
  if (const int64_t held = dataset->held_out.stream->episodes(); held > 0) {
    data_summary += fmt::format(", of which {} held out", format_count(held));
  } else if (config.is_offline() && !env && config.data.held_out != 0) {
    warnings.emplace_back("There is only one episode, so none is held out.");
  }
  if (const auto& unused = raw.stats().unused_columns; !unused.empty())
    data_summary += "; not used: " + data::listing(unused);
  config.data.action_units = raw.normalized() ? "normalized" : "env";
  return {config,
          env.value_or(
              EnvDescription{.spaces = dataset->spaces, .layouts = data::layouts_of(raw, config)}),
          group, dataset->memory_bytes};
}

}  // namespace reverie
