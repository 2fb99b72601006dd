#include "run/evaluation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "env/actions.h"
#include "env/env.h"

namespace reverie {
namespace {

constexpr int64_t kMostAtOnce = 128;

/// Plays one episode for each of `returns`, side by side. False if it was cancelled.
bool play(const Agent& agent, const Config& config, uint64_t seed, std::span<double> returns,
          const std::function<bool()>& cancelled) {
  const int64_t rows = std::ssize(returns);
  std::vector<std::unique_ptr<Env>> envs(rows);
  for (auto& env : envs) env = make_env(config.env, config.env_config);
  const Spaces spaces = envs[0]->spaces();
  const ActionUnits units{.space = spaces.action, .normalized = config.normalize_actions};
  const auto policy = agent.policy({.rows = rows, .seed = derive(seed, Purpose::kActing)});

  Arrays observations = allocate(spaces.observation, rows);
  Array first(DType::kBool, {rows});
  std::ranges::fill(first.values<bool>(), true);
  for (int64_t i = 0; i < rows; ++i) put_row(observations, i, envs[i]->reset(derive(seed, i)));

  for (int64_t playing = rows; playing > 0;) {
    if (cancelled()) return false;
    const Arrays actions = policy->act(observations, first);
    std::ranges::fill(first.values<bool>(), false);
    for (int64_t i = 0; i < rows; ++i) {
      if (!envs[i]) continue;
      const Step step = envs[i]->step(units.to_env(get_row(actions, i)));
      returns[i] += step.reward;
      put_row(observations, i, step.observation);
      if (step.ends_episode()) {
        envs[i] = nullptr;
        --playing;
      }
    }
  }
  return true;
}

}  // namespace

double Evaluation::mean() const {
  return std::accumulate(returns.begin(), returns.end(), 0.0) / static_cast<double>(returns.size());
}

double Evaluation::deviation() const {
  const double centre = mean();
  double squares = 0;
  for (const double value : returns) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(returns.size()));
}

Evaluation evaluate(const Agent& agent, const Config& config, int64_t episodes, uint64_t seed,
                    const std::function<bool()>& cancelled) {
  Evaluation evaluation{.returns = std::vector<double>(episodes)};
  for (int64_t done = 0; done < episodes; done += kMostAtOnce) {
    const auto group =
        std::span(evaluation.returns).subspan(done, std::min(kMostAtOnce, episodes - done));
    if (!play(agent, config, derive(seed, done), group, cancelled)) return {};
  }
  return evaluation;
}

}  // namespace reverie
