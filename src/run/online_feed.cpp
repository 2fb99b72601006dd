#include <cmath>

#include "run/collector.h"
#include "run/feed.h"

namespace reverie {
namespace {

class OnlineFeed final : public Feed {
 public:
  OnlineFeed(const Plan& plan, const Agent& agent, EnvPool& envs, const OnlineOptions& options)
      : config_(plan.config),
        options_(options),
        policy_(agent.policy({.rows = config_.num_envs,
                              .explore = config_.explore,
                              .seed = derive(config_.seed, Purpose::kActing)})),
        collector_(config_, envs,
                   Replay(plan.spaces, envs.size(), config_.replay_capacity,
                          {.folder = options.folder,
                           .memory_bytes = plan.replay_budget,
                           .demonstrations = options.demonstrations,
                           .least_share = config_.data.replay_share})),
        rng_(derive(config_.seed, Purpose::kReplay)) {}

  std::optional<int64_t> advance(const Counters& counters) override {
    do {
      prefilled() ? collector_.step(*policy_) : collector_.step_at_random();
      if (env_steps() % steps_per_iteration() != 0 && options_.interrupted()) return std::nullopt;
    } while (env_steps() % steps_per_iteration() != 0);
    if (!prefilled() || env_steps() < refilled_at_ || collector_.replay().steps() == 0)
      return std::nullopt;
    return earned_by(counters.iterations + 1) - earned_by(counters.iterations);
  }

  Batch batch(const Counters& /*counters*/) override {
    return collector_.replay().sample(config_.batch_length, config_.batch_size, rng_);
  }

  Batch overview(int64_t most) const override { return collector_.replay().overview(most); }

  void keep(const Archive& archive, Counters& counters) override {
    const bool is_stored = !archive.restores() || !archive.is_empty();
    if (archive.restores() && counters.env_steps > 0 && (!is_stored || !exists(options_.folder))) {
      return go_on_without_replay(counters);
    }
    if (!is_stored) return;
    archive("rng", rng_);
    archive("refilled_at", refilled_at_);
    keep_replay(archive.under("replay"));
    const bool episodes_go_on = collector_.keep(archive.under("collector"));
    if (archive.restores() && !episodes_go_on) collector_.start_over(env_steps());
    policy_->keep(archive.under("policy"));
  }

  void discard_before(const Archive& checkpoint) override {
    collector_.replay().discard_before(checkpoint.under("replay"));
  }
  std::vector<std::string> warnings() const override { return warnings_; }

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
  void keep_replay(const Archive& archive) try {
    collector_.replay().keep(archive);
  } catch (const InputError& error) {
    throw InputError("{} (delete {} to resume without its experience)", error.what(),
                     options_.folder.string());
  }

  /// The trained policy plays a new prefill, and the updates that were owed are let go.
  void go_on_without_replay(Counters& counters) {
    collector_.start_over(counters.env_steps);
    refilled_at_ = counters.env_steps + config_.prefill();
    counters.updates_due = counters.updates;
    warnings_.emplace_back("The run has no saved replay, so it fills a new one before it trains.");
  }

  bool prefilled() const { return env_steps() >= config_.prefill(); }
  int64_t steps_per_iteration() const { return config_.num_envs * config_.rollout_fragment_length; }

  /// From the lifetime total, so that no fraction of an update is lost.
  int64_t earned_by(int64_t iterations) const {
    const auto steps = static_cast<double>(iterations * steps_per_iteration());
    return static_cast<int64_t>(std::min(
        0x1p62, steps * config_.training_ratio / static_cast<double>(config_.batch_slots())));
  }

  const Config& config_;
  OnlineOptions options_;
  std::unique_ptr<Policy> policy_;
  Collector collector_;
  Rng rng_;
  int64_t refilled_at_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Feed> online_feed(const Plan& plan, const Agent& agent, EnvPool& envs,
                                  const OnlineOptions& options) {
  return std::make_unique<OnlineFeed>(plan, agent, envs, options);
}

}  // namespace reverie
