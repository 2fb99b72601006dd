#include "train/evaluation.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace reverie {
namespace {

constexpr int64_t kMostBuiltIn = 128;

/// Plays one episode in each of the first `rows` environments. An episode that is lost in a
/// restart is left out, and so are all those under way when it is cancelled.
Evaluation play(const Agent& agent, EnvPool& envs, const Config& config, int64_t rows,
                uint64_t seed, const EvaluationOptions& options) {
  const ActionUnits units = options.units.value_or(ActionUnits{
      .space = envs.description().spaces.action, .normalized = config.normalize_actions});
  const int64_t limit = longest_episode(envs);
  const auto policy =
      agent.policy({.rows = rows, .mode = options.mode, .seed = derive(seed, Purpose::kActing)});
  Arrays observations = allocate(envs.description().spaces.observation, rows);
  Array first(DType::kBool, {rows});
  std::ranges::fill(first.values<bool>(), true);
  EnvPool::Resets resets;
  for (int64_t i = 0; i < rows; ++i) resets[i] = derive(seed, i);
  std::set<int64_t> playing;
  for (const auto& [i, observation] : envs.reset(resets)) {
    put_row(observations, i, observation);
    playing.insert(i);
    if (i == 0 && options.watch) options.watch(observation);
  }

  std::vector<EpisodeScore> running(rows);
  std::set<int64_t> finished;
  Evaluation played;
  while (!playing.empty() && !options.cancelled()) {
    const Arrays actions = policy->act(observations, first);
    std::ranges::fill(first.values<bool>(), false);
    EnvPool::Values sent;
    for (const int64_t i : playing) sent[i] = units.to_env(get_row(actions, i));
    playing.clear();
    for (const auto& [i, step] : envs.step(sent)) {
      running[i].add(step);
      if (i == 0 && options.watch) options.watch(step.observation);
      put_row(observations, i, step.observation);
      const bool is_cut_off = !step.ends_episode() && running[i].length == limit;
      played.cut_off += is_cut_off ? 1 : 0;
      (step.ends_episode() || is_cut_off ? finished : playing).insert(i);
    }
  }
  for (const int64_t i : finished) played.episodes.push_back(running[i]);
  return played;
}

}  // namespace

std::vector<double> Evaluation::returns() const {
  std::vector<double> values;
  for (const EpisodeScore& episode : episodes) values.push_back(episode.total_reward);
  return values;
}

double Evaluation::deviation() const {
  const double centre = mean();
  double squares = 0;
  for (const double value : returns()) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(episodes.size()));
}

bool is_conclusive(const Evaluation& evaluation, std::optional<double> target) {
  constexpr int64_t kFewEpisodes = 4;
  constexpr int64_t kFewSteps = 1000;  // Short episodes are cheap, so more are played.
  constexpr int64_t kManyEpisodes = 32;
  const int64_t count = std::ssize(evaluation.episodes);
  if (count < kFewEpisodes) return false;
  if (target && evaluation.mean() >= *target) {
    const double error = evaluation.deviation() / std::sqrt(static_cast<double>(count));
    return count >= kManyEpisodes && evaluation.mean() - 2 * error >= *target;
  }
  int64_t steps = 0;
  for (const EpisodeScore& episode : evaluation.episodes) steps += episode.length;
  return steps >= kFewSteps || count >= kManyEpisodes;
}

PoolOptions evaluation_pool(const Config& config, int64_t episodes) {
  const int64_t most = is_built_in(config)
                           ? kMostBuiltIn
                           : std::max(config.num_envs, config.evaluation_num_env_runners);
  return {.size = std::min(episodes, most), .workers = config.evaluation_num_env_runners};
}

int64_t longest_episode(const EnvPool& envs) {
  return std::max(envs.description().time_limit.value_or(0), kLongestEpisode);
}

Evaluation evaluate(const Agent& agent, EnvPool& envs, const Config& config,
                    EvaluationOptions options) {
  Evaluation evaluation;
  for (int64_t started = 0; std::ssize(evaluation.episodes) < options.episodes;) {
    const int64_t rows = std::min(envs.size(), options.episodes - std::ssize(evaluation.episodes));
    const auto [scores, cut_off] =
        play(agent, envs, config, rows, derive(options.seed, started), options);
    if (options.cancelled()) return {};
    evaluation.episodes.insert(evaluation.episodes.end(), scores.begin(), scores.end());
    evaluation.cut_off += cut_off;
    if (cut_off > 0 || options.is_enough(evaluation)) break;
    started += rows;
    options.watch = nullptr;
  }
  return evaluation;
}

}  // namespace reverie
