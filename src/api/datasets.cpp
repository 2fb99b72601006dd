#include "api/datasets.h"

#include <algorithm>

#include "api/evaluate.h"
#include "base/errors.h"
#include "base/rows.h"
#include "data/doubts.h"
#include "data/output.h"
#include "data/raw_dataset.h"
#include "spaces/fields.h"
#include "train/player.h"

namespace reverie {
namespace {

std::optional<EnvDescription> describe_env(const Config& config) {
  if (config.env.empty()) return std::nullopt;
  return open_envs(config)->description();
}

DataReport read_back(const Path& path) {
  return inspect_data({.data = {.paths = {path.string()}}});
}

/// Runs one episode and returns the first environment copy's steps, in the environment's own units
/// and layout. The episode is empty if the environment crashed or hung before its first step.
data::EpisodeFragment play_episode(EvalEnvs& eval, BatchPolicy& policy, const GymSpaces& layouts,
                                   uint64_t seed, const std::function<bool()>& cancelled) {
  Player player(*eval.envs, eval.units, eval.envs->size());
  const Shape copies = all_copies(player.rows());
  player.plan_resets([&](int64_t i) { return seed + i; });
  std::vector observations = {slice_rows(player.reset().steps.observation, 0, 1)};
  std::vector<Arrays> actions;
  data::EpisodeFragment episode{.truncated = true};
  while (episode.steps() < longest_episode(*eval.envs)) {
    if (cancelled()) throw Cancelled();
    if (player.needs_reset() && player.reset().steps.size() == player.rows()) break;  // A restart.
    const Turn turn = player.step(copies, policy);
    const Steps& steps = turn.steps;
    if (steps.size() == 0 || steps.outcomes[0].unseen) break;
    observations.push_back(slice_rows(steps.observation, 0, 1));
    actions.push_back(steps.executed.contains(0)
                          ? as_one_row(steps.executed.at(0))
                          : eval.units.to_env(slice_rows(turn.actions, 0, 1)));
    const Outcome& outcome = steps.outcomes[0];
    episode.rewards.push_back(outcome.reward);
    if (!outcome.ends_episode()) continue;
    episode.terminated = outcome.terminated;
    episode.truncated = outcome.truncated;
    break;
  }
  if (actions.empty()) return episode;
  episode.observation = from_fields(layouts.observation, join_rows(observations));
  episode.action = from_fields(layouts.action, join_rows(actions));
  return episode;
}

}  // namespace

DataReport inspect_data(const Config& config) {
  const data::RawDataset raw(config, {.env = describe_env(config)});
  const std::vector<data::Episode>& episodes = raw.episodes();
  const auto [shortest, longest] = std::ranges::minmax_element(episodes, {}, &data::Episode::steps);
  DataReport report{.stats = raw.stats(),
                    .files = std::ssize(raw.sources().paths),
                    .steps = raw.steps(),
                    .episodes = std::ssize(episodes),
                    .shortest = shortest->steps,
                    .longest = longest->steps,
                    .terminations = std::ranges::count(episodes, true, &data::Episode::terminated),
                    .truncations = std::ranges::count(episodes, true, &data::Episode::truncated),
                    .normalized = raw.normalized(),
                    .warnings = data::warnings_about(raw, config)};
  if (report.stats.has_rewards)
    report.mean_return = report.stats.total_reward / static_cast<double>(report.episodes);
  return report;
}

DataReader::DataReader(Config settings, const Path& scratch, const std::function<bool()>& cancelled)
    : config(std::move(settings)),
      raw(config, {.env = describe_env(config), .scratch = scratch, .cancelled = cancelled}),
      layouts(data::layouts_of(raw, config)),
      convert{.from_normalized = raw.normalized(),
              .to_normalized = raw.normalized() && !raw.env(),
              .clip = config.data.clip_actions && raw.env()},
      warnings(data::warnings_about(raw, config)) {
  data::refuse_doubts(raw, config, data::Reliance::kValues);
}

data::EpisodeFragment DataReader::read(const data::Episode& episode) const {
  data::EpisodeFragment fragment = raw.read(episode);
  if (convert.clip || convert.from_normalized != convert.to_normalized)
    convert(layouts.action, fragment.action);
  return fragment;
}

DataReport convert_data(const Config& config, const Path& out,
                        const std::function<bool()>& cancelled) {
  data::Output::check(out);
  return DataReader(config, out, cancelled).save(out, cancelled);
}

DataReport DataReader::save(const Path& out, const std::function<bool()>& cancelled) const {
  data::Output::check(out);
  data::refuse_doubts(raw, config, data::Reliance::kEnds);
  data::WriterOptions options{
      .path = out,
      .layouts = layouts,
      .has_inferred_spaces = raw.declared().action.empty() && !config.action_bounds,
      .action_units = convert.to_normalized ? "normalized" : "env",
      .has_rewards = raw.stats().has_rewards};
  // Units and bounds that were only assumed or inferred are not recorded as known.
  if (!raw.env() && !raw.normalized() && config.data.action_units == "auto" &&
      raw.stats().units != data::Units::kRecorded)
    options.action_units = "unknown";
  for (auto& [key, leaf] : options.layouts.action) {
    if (options.has_inferred_spaces && leaf.kind == GymLeaf::Kind::kBox)
      leaf = GymLeaf::box(leaf.dtype, leaf.shape);
  }
  data::Output output(options);
  for (const data::Episode& episode : raw.episodes()) {
    if (cancelled()) throw Cancelled();
    output.add(read(episode), episode.has_final_observation());
  }
  output.finish();

  DataReport report = read_back(out);
  report.warnings = warnings;
  return report;
}

DataReport record_data(const Checkpoint& checkpoint, const RecordOptions& options) {
  data::Output::check(options.out);
  EvalEnvs eval(checkpoint, {}, {.cancelled = options.cancelled});
  const GymSpaces layouts = without_ignored(eval.envs->description().layouts);
  const uint64_t seed = derive(options.seed, Purpose::kRecording);
  const auto policy = checkpoint.agent->policy({.rows = eval.envs->size(),
                                                .mode = options.mode.value_or(checkpoint.mode()),
                                                .seed = derive(seed, Purpose::kActing)});
  data::Output output({.path = options.out, .layouts = layouts});
  for (int64_t played = 0, kept = 0; kept < options.episodes; ++played) {
    data::EpisodeFragment episode =
        play_episode(eval, *policy, layouts, derive(seed, played), options.cancelled);
    if (episode.steps() == 0) continue;
    output.add(std::move(episode));
    ++kept;
  }
  output.finish();
  return read_back(options.out);
}

}  // namespace reverie
