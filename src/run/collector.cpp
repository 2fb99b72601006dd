#include "run/collector.h"

#include <utility>

namespace reverie {
namespace {

void keep_all(const Archive& archive, auto& scores) {
  int64_t count = std::ssize(scores);
  archive("count", count);
  scores.resize(count);
  for (int64_t i = 0; i < count; ++i) scores[i].keep(archive.under(std::to_string(i)));
}

EpisodeScores pooled(EpisodeScores own, const Team& team) {
  if (team.size() == 1) return own;
  Arrays sent;
  if (!own.empty()) keep_all(Archive::saving(sent), own);
  EpisodeScores all;
  for (Arrays& received : team.gather(sent)) {
    EpisodeScores theirs;
    if (!received.empty()) keep_all(Archive::restoring(received), theirs);
    all.insert(all.end(), theirs.begin(), theirs.end());
  }
  return all;
}

}  // namespace

Collector::Collector(const Config& config, EnvPool& envs, Replay replay, Team team)
    : team_(std::move(team)),
      all_envs_(team_.size() > 1 ? config.num_envs : envs.size()),
      envs_(envs),
      seed_(derive(config.seed, Purpose::kEnvironments)),
      units_{.space = envs.description().spaces.action, .normalized = config.normalize_actions},
      rng_(team_.own_seed(derive(config.seed, Purpose::kRandomActions))),
      replay_(std::move(replay)),
      observations_(allocate(envs.description().spaces.observation, envs.size())),
      first_(DType::kBool, {envs.size()}),
      running_(envs.size()),
      window_(config.smoothing_episodes) {
  start_over(0);
}

void Collector::start_over(int64_t env_steps) {
  env_steps_ = env_steps;
  const int64_t first = team_.share(all_envs_).first;
  for (int64_t i = 0; i < envs_.size(); ++i) resets_[i] = derive(seed_, env_steps + first + i);
}

void Collector::keep_scores(const Archive& archive) {
  archive("episodes", episodes_);
  keep_all(archive.under("latest"), latest_);
}

bool Collector::keep(const Archive& archive) {
  archive("env_steps", env_steps_);
  archive("rng", rng_);
  keep_scores(archive);
  if (env_steps_ == 0 || !envs_.keep(archive.under("envs"))) return false;
  keep_all(archive.under("running"), running_);
  archive("observations", observations_);
  archive("first", first_);
  resets_.clear();
  return true;
}

void Collector::step(LivePolicy& policy, const std::function<void()>& chosen) {
  step_with([&] {
    Arrays actions = policy.act(observations_, first_);
    chosen();
    return actions;
  });
}

void Collector::step_at_random() {
  step_with([&] { return units_.random(observations_, rng_); });
}

void Collector::step_with(const std::function<Arrays()>& choose) {
  EpisodeScores ended;
  team_.each_does([&] {
    if (!resets_.empty()) start_episodes();
    ended = play(choose());
    start_episodes();
  });
  for (const EpisodeScore& score : pooled(std::move(ended), team_)) {
    ++episodes_;
    latest_.push_back(score);
    while (std::ssize(latest_) > window_) latest_.pop_front();
  }
}

void Collector::start_episodes() {
  for (const auto& [i, observation] : envs_.reset(std::exchange(resets_, {}))) {
    replay_.start_episode(i, observation);
    put_row(observations_, i, observation);
    first_.values<bool>()[i] = true;
    running_[i] = {};
  }
}

EpisodeScores Collector::play(const Arrays& actions) {
  EnvPool::Values sent;
  for (int64_t i = 0; i < envs_.size(); ++i) sent[i] = units_.to_env(get_row(actions, i));
  latest_steps_ = envs_.step(sent);
  // A step that was lost in a restart counts too, so that all iterations are alike.
  env_steps_ += all_envs_;

  EpisodeScores ended;
  for (int64_t i = 0; i < envs_.size(); ++i) {
    if (!latest_steps_.contains(i)) {
      resets_[i] = std::nullopt;
      continue;
    }
    const Step& step = latest_steps_.at(i);
    replay_.append(i, get_row(actions, i), step);
    put_row(observations_, i, step.observation);
    first_.values<bool>()[i] = false;
    running_[i].add(step);
    if (!step.ends_episode()) continue;
    ended.push_back(running_[i]);
    resets_[i] = std::nullopt;
  }
  return ended;
}

Scalars Collector::scores() const {
  Scalars scores = mean_info(latest_);
  if (const auto mean = mean_return()) scores["episode_return_mean"] = *mean;
  for (const EpisodeScore& episode : latest_) {
    scores["episode_len_mean"] +=
        static_cast<double>(episode.length) / static_cast<double>(latest_.size());
  }
  return scores;
}

}  // namespace reverie
