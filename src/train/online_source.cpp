#include <utility>

#include "base/rows.h"
#include "config/setting.h"
#include "replay/hindsight.h"
#include "replay/sequence_sampler.h"
#include "train/batch_source.h"
#include "train/collector.h"
#include "train/relay.h"

namespace reverie {
namespace {

// How long to wait for a real-time step before checking the stop conditions again.
constexpr double kSecondsToWait = 0.05;

/// Returns a learner's part of the archive. The main learner's is the top level, as in a run with
/// one learner.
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
        stop_(plan.stop),
        options_(options),
        agent_(agent),
        envs_(envs),
        double_(config_.sampling_parallel && !config_.is_real_time() ? plan.make_lone_agent()
                                                                     : nullptr),
        relay_(config_.is_real_time() ? std::make_unique<Relay>(plan, policy_options()) : nullptr),
        policy_(relay_ ? nullptr : (double_ ? *double_ : agent).policy(policy_options())),
        collector_(config_, envs,
                   Replay(plan.spaces, envs.size(), plan.own.replay_capacity,
                          {.folder = options.folder,
                           .memory_bytes = plan.replay_budget,
                           .demonstrations = options.demonstrations,
                           .least_share = config_.data.replay_share,
                           .first_stream = group_.share(config_.num_envs).first,
                           .shares_files = envs.description().is_batched}),
                   group_),
        rng_(group_.own_seed(derive(config_.seed, Purpose::kReplay))) {
    if (!config_.replays_windows()) return;
    SequenceSampler& windows = sampler_.emplace(collector_.replay(), plan.own, options.folder);
    collector_.note_states([&](const Array& states) { windows.note(states); });
  }

  std::optional<int64_t> advance(const Counters& counters) override {
    if (relay_) return advance_in_real_time(counters);
    const int64_t end = (env_steps() / steps_per_iteration() + 1) * steps_per_iteration();
    if (double_) copy_weights(counters);
    if (double_ && can_learn()) {
      // This learner's share of the iteration's remaining steps, rounded up.
      const int64_t steps =
          ((end - env_steps()) * envs_.size() + config_.num_envs - 1) / config_.num_envs;
      collector_.start(*policy_, {.steps = steps, .interrupted = options_.interrupted});
    } else {
      while (env_steps() < end) {
        play();
        if (env_steps() < end && group_.any(options_.interrupted())) return std::nullopt;
      }
      if (!can_learn()) return std::nullopt;
    }
    return earned_next(counters);
  }

  void finish() override { relay_ ? collector_.catch_up() : collector_.finish(); }
  void halt() override { relay_ ? collector_.halt() : collector_.finish(); }

  Batch batch(const Counters& counters) override {
    if (relay_) {
      copy_weights(counters);
      collector_.catch_up();
    }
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
    if (relay_ || (archive.restores() && own.under("policy").is_empty()))
      return serialize_in_real_time(own, counters);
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
    double earning = counters.earning_steps;
    if (relay_) {  // In real time, training may lag behind acting.
      earning = std::max(earning, real(env_steps() - config_.prefill()));
      row["weights_age_seconds"] = relay_->age();
    }
    row.insert({{"episodes", real(collector_.episodes())},
                {"replay_capacity", real(config_.replay_capacity)},
                {"replay_size_num_episodes", real(group_.sum(collector_.replay().episodes()))},
                {"replay_size_timesteps", real(group_.sum(collector_.replay().steps()))},
                {"replay_added_steps", real(env_steps())},
                {"replay_replayed_steps", counters.trained_steps},
                {"actual_training_ratio", counters.trained_steps / std::max(1.0, earning)}});
    return row;
  }

 private:
  PolicyOptions policy_options() const {
    return {.rows = envs_.size(),
            .mode = config_.training_mode(),
            .seed = group_.own_seed(derive(config_.seed, Purpose::kActing)),
            .collects = true,
            .first_row = group_.rank() * envs_.size()};
  }

  /// Advances while a background thread acts. An iteration may begin once its steps have been
  /// collected. So the training ratio is an upper limit, and a learner that lags catches up when it
  /// can.
  std::optional<int64_t> advance_in_real_time(const Counters& counters) {
    copy_weights(counters);
    if (!collector_.is_playing()) {
      // The thread enforces the limits itself, since the learner may be busy long past them.
      collector_.start(*relay_, {.steps = stop_.env_steps.value_or(kind::kNoLimit) - env_steps(),
                                 .seconds = stop_.seconds.value_or(INFINITY) - counters.seconds,
                                 .at_random = sampler_ ? 0 : config_.prefill() - env_steps(),
                                 .interrupted = options_.interrupted});
    }
    const auto is_due = [&] {
      return can_learn() &&
             static_cast<double>(env_steps() - config_.prefill()) >= counters.earning_steps;
    };
    collector_.catch_up(is_due() ? 0 : kSecondsToWait);
    return is_due() ? std::optional(earned_next(counters)) : std::nullopt;
  }

  /// Saves or restores only the episode statistics. The unfinished episodes and the policy's
  /// recurrent state belong to the acting thread.
  void serialize_in_real_time(const Archive& archive, const Counters& counters) {
    collector_.serialize_scores(archive.under("collector"));
    if (archive.restores()) collector_.start_over(counters.env_steps);
  }

  /// Steps the environments once. The prefill is random, unless the sequence sampler is used, which
  /// needs the policy's recurrent states.
  void play() { sampler_ || prefilled() ? collector_.step(*policy_) : collector_.step_at_random(); }

  /// Samples a batch with relabelled goals. It runs under `on_all`, because the environment that
  /// computes the rewards may fail on only one learner.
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

  /// Copies the agent's weights to the acting policy, if they have changed. They change with each
  /// update, and when the first iteration calibrates the observation scales.
  void copy_weights(const Counters& counters) {
    const int64_t changes = counters.updates + (counters.iterations > 0 ? 1 : 0);
    if (copied_changes_ == changes || (relay_ && !relay_->offer(agent_))) return;
    if (double_) double_->copy_policy(agent_);
    copied_changes_ = changes;
  }

  void serialize_replay(const Archive& archive) try {
    collector_.replay().serialize(archive.under("replay"));
    if (sampler_ && !sampler_->serialize(archive.under("windows")))
      warnings_.emplace_back(
          "The checkpoint's replay context is missing, so sequences of older steps start from "
          "the initial state.");
  } catch (const InputError& error) {
    throw InputError("{} (delete {} to resume without its experience)", error.what(),
                     options_.folder.string());
  }

  /// Starts new episodes, and drops the pending updates. If `refills`, the trained policy collects
  /// a new prefill before training continues.
  void start_over(Counters& counters, bool refills) {
    collector_.start_over(counters.env_steps);
    counters.updates_due = counters.updates;
    if (refills) refilled_at_ = counters.env_steps + config_.prefill();
  }

  void go_on_without_replay(Counters& counters) {
    start_over(counters, /*refills=*/true);
    warnings_.emplace_back(
        "The run has no saved replay buffer, so it fills a new one before it trains.");
  }

  bool has_new_envs(const Archive& archive) const {
    return archive.under(fmt::format("replay.{}", config_.num_envs - 1)).is_empty();
  }

  /// Resumes with a different number of learners. Each environment copy's experience goes to the
  /// learner that now owns the copy.
  void regroup(const Archive& archive, Counters& counters) {
    start_over(counters, /*refills=*/has_new_envs(archive) && counters.iterations > 0);
    collector_.serialize_scores(archive.under("collector"));
    rng_ = Rng(derive(rng_.next(), counters.env_steps));
  }

  bool prefilled() const { return env_steps() >= config_.prefill(); }
  int64_t steps_per_iteration() const { return config_.num_envs * config_.rollout_fragment_length; }

  int64_t earned_next(const Counters& counters) const {
    return earned_by(counters.iterations + 1) - earned_by(counters.iterations);
  }

  /// Returns the total number of updates due after that many iterations. Working from totals loses
  /// no fraction of an update to rounding.
  int64_t earned_by(int64_t iterations) const {
    const auto steps = static_cast<double>(iterations * steps_per_iteration());
    return static_cast<int64_t>(std::min(
        0x1p62, steps * config_.training_ratio / static_cast<double>(config_.batch_slots())));
  }

  const Config& config_;
  const LearnerGroup& group_;
  const StopConfig& stop_;
  OnlineOptions options_;
  const Agent& agent_;
  EnvPool& envs_;
  std::unique_ptr<Agent> double_;  // A copy of the agent that acts while the agent trains.
  std::unique_ptr<Relay> relay_;   // Replaces `policy_` in real time.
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
