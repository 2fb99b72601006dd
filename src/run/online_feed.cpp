#include <cmath>

#include "run/collector.h"
#include "run/feed.h"

namespace reverie {
namespace {

class OnlineFeed final : public Feed {
 public:
  OnlineFeed(const Plan& plan, const Agent& agent, EnvPool& envs,
             std::shared_ptr<const Stream> demonstrations, std::function<bool()> interrupted)
      : config_(plan.config),
        interrupted_(std::move(interrupted)),
        policy_(agent.policy({.rows = config_.num_envs,
                              .explore = config_.explore,
                              .seed = derive(config_.seed, Purpose::kActing)})),
        collector_(config_, envs,
                   Replay(plan.spaces, envs.size(), config_.replay_capacity,
                          {std::move(demonstrations), config_.data.replay_share})),
        rng_(derive(config_.seed, Purpose::kReplay)) {}

  std::optional<int64_t> advance(const Counters& counters) override {
    do {
      prefilled() ? collector_.step(*policy_) : collector_.step_at_random();
      if (env_steps() % steps_per_iteration() != 0 && interrupted_()) return std::nullopt;
    } while (env_steps() % steps_per_iteration() != 0);
    if (!prefilled() || collector_.replay().steps() == 0) return std::nullopt;
    return earned_by(counters.iterations + 1) - earned_by(counters.iterations);
  }

  Batch batch(const Counters& /*counters*/) override {
    return collector_.replay().sample(config_.batch_length, config_.batch_size, rng_);
  }

  Batch overview(int64_t most) const override { return collector_.replay().overview(most); }
  int64_t env_steps() const override { return collector_.env_steps(); }
  std::optional<double> mean_return() const override { return collector_.mean_return(); }

  Scalars metrics(const Counters& counters) const override {
    const auto real = [](int64_t count) { return static_cast<double>(count); };
    const double replayed = real(counters.updates * config_.batch_slots());
    Scalars row = collector_.scores();
    row.insert({{"episodes", real(collector_.episodes())},
                {"replay_capacity", real(config_.replay_capacity)},
                {"replay_size_num_episodes", real(collector_.replay().episodes())},
                {"replay_size_timesteps", real(collector_.replay().steps())},
                {"replay_added_steps", real(env_steps())},
                {"replay_replayed_steps", replayed},
                {"actual_training_ratio",
                 replayed / std::max(1.0, real(counters.iterations * steps_per_iteration()))}});
    return row;
  }

 private:
  bool prefilled() const { return env_steps() >= config_.prefill(); }
  int64_t steps_per_iteration() const { return config_.num_envs * config_.rollout_fragment_length; }

  /// From the lifetime total, so that no fraction of an update is lost.
  int64_t earned_by(int64_t iterations) const {
    const auto steps = static_cast<double>(iterations * steps_per_iteration());
    return static_cast<int64_t>(std::min(
        0x1p62, steps * config_.training_ratio / static_cast<double>(config_.batch_slots())));
  }

  const Config& config_;
  std::function<bool()> interrupted_;
  std::unique_ptr<Policy> policy_;
  Collector collector_;
  Rng rng_;
};

}  // namespace

std::unique_ptr<Feed> online_feed(const Plan& plan, const Agent& agent, EnvPool& envs,
                                  std::shared_ptr<const Stream> demonstrations,
                                  std::function<bool()> interrupted) {
  return std::make_unique<OnlineFeed>(plan, agent, envs, std::move(demonstrations),
                                      std::move(interrupted));
}

}  // namespace reverie
