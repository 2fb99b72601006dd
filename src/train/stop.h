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

/// Returns the reason's name, as reported in `stopped_by`.
std::string stop_name(StopReason reason);

/// Decides when training ends. Any learner may get a signal, but only the main learner has the
/// evaluation scores.
class StopRule {
 public:
  StopRule(LearnerGroup group, std::function<bool()> interrupted)
      : group_(std::move(group)), interrupted_(std::move(interrupted)) {}

  void set_limits(const StopConfig& limits) { limits_ = limits; }
  /// Makes every later check return a reason to stop.
  void finish() { is_finishing_ = true; }

  // All learners call these three together, and get one answer.
  std::optional<StopReason> check(const Counters& now) { return agree(own_reason(now)); }
  /// Returns whether to stop before the iteration's remaining updates. Limits on environment steps
  /// and iterations never interrupt an iteration.
  bool interrupts(const Counters& now);
  /// Returns the reason of the lowest-ranked learner that has one.
  std::optional<StopReason> agree(std::optional<StopReason> own);

  // These use only what this learner knows, and do not communicate.
  std::optional<StopReason> own_reason(const Counters& now) const { return reason(limits_, now); }
  bool is_signalled() const { return signalled_ || interrupted_(); }
  /// Returns the fraction done of the nearest limit on steps, updates, iterations or time.
  std::optional<double> share_done(const Counters& now) const;

 private:
  std::optional<StopReason> reason(const StopConfig& limits, const Counters& now) const;

  LearnerGroup group_;
  std::function<bool()> interrupted_;
  StopConfig limits_;
  bool signalled_ = false;
  bool is_finishing_ = false;
};

/// Returns text such as "at 40,000 steps or an evaluation return of 475".
std::string describe(const StopConfig& stop);

}  // namespace reverie
