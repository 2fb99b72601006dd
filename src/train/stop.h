#pragma once

#include <functional>

#include "checkpoint/counters.h"
#include "distributed/learner_group.h"

namespace reverie {

enum class StopReason : uint8_t {
  kEnvSteps,
  kUpdates,
  kIterations,
  kSeconds,
  kEvalReturn,
  kSignal,
  kCaller
};

/// As `stopped_by` gives it.
std::string stop_name(StopReason reason);

/// Decides when training ends. Any learner may get a signal, but only the leader has the scores.
class StopRule {
 public:
  StopRule(LearnerGroup group, std::function<bool()> interrupted)
      : group_(std::move(group)), interrupted_(std::move(interrupted)) {}

  void set_limits(const StopConfig& limits) { limits_ = limits; }
  /// From now on there is always a reason.
  void finish() { is_finishing_ = true; }

  // All learners call these three together, and get one answer.
  std::optional<StopReason> check(const Counters& now) { return agree(own_reason(now)); }
  /// Whether to leave the rest of an iteration's updates. Limits on steps and iterations never do.
  bool interrupts(const Counters& now);
  /// The first reason that any learner has.
  std::optional<StopReason> agree(std::optional<StopReason> own);

  // As far as this learner knows.
  std::optional<StopReason> own_reason(const Counters& now) const { return reason(limits_, now); }
  bool is_signalled() const { return signalled_ || interrupted_(); }
  /// The share of the way to the nearest limit that can be foreseen.
  std::optional<double> share_done(const Counters& now) const;

 private:
  std::optional<StopReason> reason(const StopConfig& limits, const Counters& now) const;

  LearnerGroup group_;
  std::function<bool()> interrupted_;
  StopConfig limits_;
  bool signalled_ = false;
  bool is_finishing_ = false;
};

/// "at 40,000 steps or at an evaluation return of 475"
std::string describe(const StopConfig& stop);

}  // namespace reverie
