#include <utility>

#include "base/rows.h"
#include "replay/hindsight.h"
#include "replay/sequence_sampler.h"
#include "train/batch_source.h"
#include "train/collector.h"

namespace reverie {
namespace {

/// The leader's state lies at the top, as a lone learner's does.
Archive own_part(const Archive& archive, int64_t rank) {
  return rank == 0 ? archive : archive.under(fmt::format("learner.{}", rank));
}

int64_t learners_in(const Archive& archive) {
  int64_t count = 1;
  while (!own_part(archive, count).is_empty()) ++count;
  return count;
}

class OnlineSource final : public BatchSource {
 public:
  OnlineSource(const Plan& plan, const Agent& agent, EnvPool& envs, const OnlineOptions& options)
      : config_(plan.config),
        group_(plan.group),
        options_(options),
        agent_(agent),
        envs_(envs),
        player_(config_.sampling_parallel ? plan.make_lone_agent() : nullptr),
        policy_((player_ ? *player_ : agent)
                    .policy({.rows = envs.size(),
                             .mode = config_.training_mode(),
                             .seed = group_.own_seed(derive(config_.seed, Purpose::kActing)),
                             .collects = true,
                             .first_row = group_.rank() * envs.size()})),
        collector_(config_, envs,
                   Replay(plan.spaces, envs.size(), plan.own.replay_capacity,
                          {.folder = options.folder,
                           .memory_bytes = plan.replay_budget,
                           .demonstrations = options.demonstrations,
                           .least_share = config_.data.replay_share,
                           .first_stream = group_.share(config_.num_envs).first}),
                   group_),
        rng_(group_.own_seed(derive(config_.seed, Purpose::kReplay))) {
    if (!config_.replays_windows()) return;
    SequenceSampler& windows = sampler_.emplace(collector_.replay(), plan.own, options.folder);
    collector_.note_states([&](const Array& states) { windows.note(states); });
  }

  std::optional<int64_t> advance(const Counters& counters) override {
    const int64_t end = (env_steps() / steps_per_iteration() + 1) * steps_per_iteration();
    if (player_) copy_weights(counters);
    if (player_ && can_learn()) {
      const int64_t steps = (end - env_steps() + config_.num_envs - 1) / config_.num_envs;
      collector_.start(*policy_, steps, options_.interrupted);
    } else {
      while (env_steps() < end) {
        play();
        if (env_steps() < end && group_.any(options_.interrupted())) return std::nullopt;
      }
      if (!can_learn()) return std::nullopt;
    }
    return earned_by(counters.iterations + 1) - earned_by(counters.iterations);
  }

  void finish() override { collector_.finish(); }

  Batch batch(const Counters& /*counters*/) override {
    const int64_t rows = config_.batch_size / group_.size();
    if (sampler_) return sampler_->sample(rows, rng_);
    if (envs_.description().scores_goals()) return batch_with_hindsight(rows);
    return collector_.replay().sample(config_.batch_length, rows, rng_);
  }

  void note_update(const Agent& agent) override {
    if (sampler_) sampler_->refresh(agent.states());
  }

  CalibrationBatch calibration_batch(int64_t most) const override {
    const CalibrationBatch own =
        collector_.replay().calibration_batch(std::max<int64_t>(1, most / group_.size()));
    return {.observation = join_rows(group_.gather(own.observation))};
  }

  void serialize(const Archive& archive, Counters& counters) override {
    const bool is_stored = !archive.restores() || !archive.is_empty();
    if (archive.restores() && counters.env_steps > 0 && (!is_stored || !exists(options_.folder))) {
      return go_on_without_replay(counters);
    }
    if (!is_stored) return;
    archive("refilled_at", refilled_at_);
    serialize_replay(archive);
    if (archive.restores() && (learners_in(archive) != group_.size() || has_new_envs(archive)))
      return regroup(archive, counters);
    const Archive own = own_part(archive, group_.rank());
    own("rng", rng_);
    const bool episodes_go_on = collector_.serialize(own.under("collector"));
    if (archive.restores() && !episodes_go_on) collector_.start_over(counters.env_steps);
    policy_->serialize(own.under("policy"));
  }

  void discard_before(const Archive& checkpoint) override {
    collector_.replay().discard_before(checkpoint.under("replay"));
    if (sampler_) sampler_->discard_before(checkpoint.under("windows"));
  }
  std::vector<std::string> warnings() const override { return warnings_; }

  int64_t env_steps() const override { return collector_.env_steps(); }
  std::optional<double> mean_return() const override { return collector_.mean_return(); }

  Scalars metrics(const Counters& counters) const override {
    const auto real = [](int64_t count) { return static_cast<double>(count); };
    Scalars row = collector_.scores();
    row.insert({{"episodes", real(collector_.episodes())},
                {"replay_capacity", real(config_.replay_capacity)},
                {"replay_size_num_episodes", real(group_.sum(collector_.replay().episodes()))},
                {"replay_size_timesteps", real(group_.sum(collector_.replay().steps()))},
                {"replay_added_steps", real(env_steps())},
                {"replay_replayed_steps", counters.trained_steps},
                {"actual_training_ratio",
                 counters.trained_steps / std::max(1.0, counters.earning_steps)}});
    return row;
  }

 private:
  /// Windows need the policy's states, so with them it plays the prefill too.
  void play() { sampler_ || prefilled() ? collector_.step(*policy_) : collector_.step_at_random(); }

  /// The environment may fail on one learner alone.
  Batch batch_with_hindsight(int64_t rows) {
    Batch drawn(collector_.replay().spaces(), 0, 0);
    group_.on_all([&] {
      drawn = sample_with_hindsight(collector_.replay(), config_.batch_length, rows,
                                    config_.hindsight_share,
                                    std::bind_front(&EnvPool::goal_rewards, &envs_), rng_);
    });
    return drawn;
  }

  bool can_learn() const {
    return prefilled() && env_steps() >= refilled_at_ &&
           !group_.any(collector_.replay().steps() == 0);
  }

  /// They change with each update, and when the first iteration sets the observations' scales.
  void copy_weights(const Counters& counters) {
    const int64_t changes = counters.updates + (counters.iterations > 0 ? 1 : 0);
    if (std::exchange(copied_changes_, changes) != changes) player_->copy_policy(agent_);
  }

  void serialize_replay(const Archive& archive) try {
    collector_.replay().serialize(archive.under("replay"));
    if (sampler_ && !sampler_->serialize(archive.under("windows")))
      warnings_.emplace_back("The checkpoint's replay context is gone, so old rows start afresh.");
  } catch (const InputError& error) {
    throw InputError("{} (delete {} to resume without its experience)", error.what(),
                     options_.folder.string());
  }

  /// Starts new episodes, and lets go of the updates that were owed. To refill, the trained policy
  /// plays a new prefill.
  void start_over(Counters& counters, bool refills) {
    collector_.start_over(counters.env_steps);
    counters.updates_due = counters.updates;
    if (refills) refilled_at_ = counters.env_steps + config_.prefill();
  }

  void go_on_without_replay(Counters& counters) {
    start_over(counters, /*refills=*/true);
    warnings_.emplace_back("The run has no saved replay, so it fills a new one before it trains.");
  }

  bool has_new_envs(const Archive& archive) const {
    return archive.under(fmt::format("replay.{}", config_.num_envs - 1)).is_empty();
  }

  /// With another number of learners. Each environment's experience goes to its new owner.
  void regroup(const Archive& archive, Counters& counters) {
    start_over(counters, /*refills=*/has_new_envs(archive) && counters.iterations > 0);
    collector_.serialize_scores(archive.under("collector"));
    rng_ = Rng(derive(rng_.next(), counters.env_steps));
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
  const LearnerGroup& group_;
  OnlineOptions options_;
  const Agent& agent_;
  EnvPool& envs_;
  std::unique_ptr<Agent> player_;  // The agent's copy, for playing while the agent learns.
  int64_t copied_changes_ = -1;
  std::unique_ptr<BatchPolicy> policy_;
  Collector collector_;
  std::optional<SequenceSampler> sampler_;
  Rng rng_;
  int64_t refilled_at_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<BatchSource> online_source(const Plan& plan, const Agent& agent, EnvPool& envs,
                                           const OnlineOptions& options) {
  return std::make_unique<OnlineSource>(plan, agent, envs, options);
}

}  // namespace reverie
