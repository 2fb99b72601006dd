#include "run/collector.h"

#include <utility>

namespace reverie {

Collector::Collector(const Config& config, EnvPool& envs, Replay replay)
    : envs_(envs),
      seed_(derive(config.seed, Purpose::kEnvironments)),
      units_{.space = envs.description().spaces.action, .normalized = config.normalize_actions},
      rng_(derive(config.seed, Purpose::kRandomActions)),
      replay_(std::move(replay)),
      observations_(allocate(envs.description().spaces.observation, envs.size())),
      first_(DType::kBool, {envs.size()}),
      running_(envs.size()),
      window_(config.smoothing_episodes) {
  start_over(0);
}

void Collector::start_over(int64_t env_steps) {
  env_steps_ = env_steps;
  for (int64_t i = 0; i < envs_.size(); ++i) resets_[i] = derive(seed_, env_steps + i);
}

bool Collector::keep(const Archive& archive) {
  const auto keep_scores = [&](const std::string& name, auto& scores) {
    int64_t count = std::ssize(scores);
    archive(name + ".count", count);
    scores.resize(count);
    for (int64_t i = 0; i < count; ++i)
      scores[i].keep(archive.under(name + "." + std::to_string(i)));
  };
  archive("env_steps", env_steps_);
  archive("episodes", episodes_);
  archive("rng", rng_);
  keep_scores("latest", latest_);
  if (env_steps_ == 0 || !envs_.keep(archive.under("envs"))) return false;
  keep_scores("running", running_);
  archive("observations", observations_);
  archive("first", first_);
  resets_.clear();
  return true;
}

void Collector::step(Policy& policy) {
  start_episodes();
  play(policy.act(observations_, first_));
}

void Collector::step_at_random() {
  start_episodes();
  play(units_.random(observations_, rng_));
}

void Collector::start_episodes() {
  for (const auto& [i, observation] : envs_.reset(std::exchange(resets_, {}))) {
    replay_.start_episode(i, observation);
    put_row(observations_, i, observation);
    first_.values<bool>()[i] = true;
    running_[i] = {};
  }
}

void Collector::play(const Arrays& actions) {
  EnvPool::Values sent;
  for (int64_t i = 0; i < envs_.size(); ++i) sent[i] = units_.to_env(get_row(actions, i));
  latest_steps_ = envs_.step(sent);
  // A step that was lost in a restart counts too, so that all iterations are alike.
  env_steps_ += envs_.size();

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

    ++episodes_;
    latest_.push_back(running_[i]);
    while (std::ssize(latest_) > window_) latest_.pop_front();
    resets_[i] = std::nullopt;
  }
  start_episodes();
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
