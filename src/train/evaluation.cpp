#include "train/evaluation.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "train/player.h"

namespace reverie {
namespace {

constexpr int64_t kMostBuiltIn = 128;

/// Runs one episode in each of the first `rows` environment copies. Leaves out episodes that a
/// worker's restart or a cancellation interrupts.
Evaluation play(const Agent& agent, EnvPool& envs, const Config& config, int64_t rows,
                uint64_t seed, const EvaluationOptions& options) {
  const bool is_batched = envs.description().is_batched;
  Player player(envs,
                options.units.value_or(ActionUnits{.space = envs.description().spaces.action,
                                                   .normalized = config.normalize_actions}),
                is_batched ? envs.size() : rows);
  const auto policy = agent.policy(
      {.rows = player.rows(), .mode = options.mode, .seed = derive(seed, Purpose::kActing)});
  const Shape all = all_copies(player.rows());
  player.plan_resets([&](int64_t i) { return derive(seed, i); });
  player.reset();
  if (options.watch) options.watch(get_row(player.observations(), 0));

  const int64_t limit = longest_episode(envs);
  std::vector<EpisodeScore> running(rows);
  std::set<int64_t> finished;
  Evaluation played;
  for (Shape playing = all_copies(rows); !playing.empty() && !options.cancelled();) {
    if (is_batched && player.needs_reset() && player.reset().steps.size() == envs.size())
      break;  // The simulator was restarted.
    const Steps steps = player.step(is_batched ? all : playing, *policy).steps;
    const Shape counted = std::exchange(playing, {});
    for (int64_t row = 0; row < steps.size(); ++row) {
      const int64_t i = steps.copies[row];
      if (!std::ranges::binary_search(counted, i)) continue;
      running[i].add(steps, row);
      if (i == 0 && options.watch) options.watch(get_row(steps.observation, row));
      const bool has_ended = steps.outcomes[row].ends_episode();
      if (has_ended || running[i].length == limit) {
        finished.insert(i);
        played.cut_off += has_ended ? 0 : 1;
      } else {
        playing.push_back(i);
      }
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

std::vector<double> Evaluation::lengths() const {
  std::vector<double> values;
  for (const EpisodeScore& episode : episodes)
    values.push_back(static_cast<double>(episode.length));
  return values;
}

std::optional<Estimate> Evaluation::success_rate() const {
  const Scalars info = mean_info(episodes);
  if (!info.contains("success_rate")) return std::nullopt;
  return estimate_share(info.at("success_rate"), std::ssize(episodes));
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
