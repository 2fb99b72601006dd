#include "run/collector.h"

namespace reverie {

Collector::Collector(const Config& config, const Spaces& spaces)
    : units_{.space = spaces.action, .normalized = config.normalize_actions},
      rng_(derive(config.seed, Purpose::kRandomActions)),
      replay_(spaces, config.num_envs, config.replay_capacity),
      observations_(allocate(spaces.observation, config.num_envs)),
      first_(DType::kBool, {config.num_envs}),
      running_(config.num_envs),
      window_(config.smoothing_episodes) {
  for (int64_t i = 0; i < config.num_envs; ++i) {
    envs_.push_back(make_env(config.env, config.env_config));
    start_episode(i, derive(derive(config.seed, Purpose::kEnvironments), i));
  }
}

void Collector::start_episode(int64_t env, std::optional<uint64_t> seed) {
  const Arrays observation = envs_[env]->reset(seed);
  replay_.start_episode(env, observation);
  put_row(observations_, env, observation);
  first_.values<bool>()[env] = true;
  running_[env] = {};
}

void Collector::play(const Arrays& actions) {
  for (int64_t i = 0; i < std::ssize(envs_); ++i) {
    const Arrays action = get_row(actions, i);
    const Step step = envs_[i]->step(units_.to_env(action));
    replay_.append(i, action, step);
    put_row(observations_, i, step.observation);
    first_.values<bool>()[i] = false;
    running_[i].total_reward += step.reward;
    ++running_[i].length;
    ++env_steps_;
    if (!step.ends_episode()) continue;

    ++episodes_;
    latest_.push_back(running_[i]);
    if (std::ssize(latest_) > window_) latest_.pop_front();
    start_episode(i, std::nullopt);
  }
}

}  // namespace reverie
