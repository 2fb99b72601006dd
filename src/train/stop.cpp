#include "train/stop.h"

#include <fmt/ranges.h>

#include <array>

#include "report/units.h"

namespace reverie {
namespace {

/// Calls `use(reason, reached, limit)` for each limit that is set.
void each_limit(const StopConfig& stop, const Counters& counters, const auto& use) {
  const auto visit = [&](StopReason reason, auto reached, const auto& limit) {
    if (limit) use(reason, static_cast<double>(reached), static_cast<double>(*limit));
  };
  visit(StopReason::kEnvSteps, counters.env_steps, stop.env_steps);
  visit(StopReason::kUpdates, counters.updates, stop.updates);
  visit(StopReason::kIterations, counters.iterations, stop.iterations);
  visit(StopReason::kSeconds, counters.seconds, stop.seconds);
}

}  // namespace

std::string stop_name(StopReason reason) {
  constexpr std::array kNames = {"env_steps",   "updates", "iterations", "seconds",
                                 "eval_return", "signal",  "caller"};
  return kNames.at(static_cast<size_t>(reason));
}

std::optional<StopReason> StopRule::reason(const StopConfig& limits, const Counters& now) const {
  if (is_signalled()) return StopReason::kSignal;
  if (is_finishing_) return StopReason::kCaller;
  if (!group_.is_main()) return std::nullopt;
  if (limits.eval_return && now.eval_return >= limits.eval_return) return StopReason::kEvalReturn;
  std::optional<StopReason> met;
  each_limit(limits, now, [&](StopReason name, double reached, double limit) {
    if (!met && reached >= limit) met = name;
  });
  return met;
}

bool StopRule::interrupts(const Counters& now) {
  StopConfig limits = limits_;
  limits.env_steps = limits.iterations = std::nullopt;
  return agree(reason(limits, now)).has_value();
}

std::optional<StopReason> StopRule::agree(std::optional<StopReason> own) {
  for (const std::string& code :
       group_.gather(own ? std::string(1, static_cast<char>(*own)) : "")) {
    if (code.empty()) continue;
    const auto first = static_cast<StopReason>(code[0]);
    signalled_ |= first == StopReason::kSignal;
    return first;
  }
  return std::nullopt;
}

std::optional<double> StopRule::share_done(const Counters& now) const {
  std::optional<double> share;
  each_limit(limits_, now, [&](StopReason, double reached, double limit) {
    share = std::max(share.value_or(0), reached < limit ? reached / limit : 1);
  });
  return share;
}

std::string describe(const StopConfig& stop) {
  std::vector<std::string> parts;
  if (stop.env_steps) parts.push_back(format_count(*stop.env_steps) + " steps");
  if (stop.updates) parts.push_back(format_count(*stop.updates) + " updates");
  if (stop.iterations) parts.push_back(format_count(*stop.iterations) + " iterations");
  if (stop.seconds) parts.push_back(fmt::format("{} seconds", *stop.seconds));
  if (stop.eval_return) {
    parts.push_back(fmt::format("an evaluation return of {:g}", *stop.eval_return));
  }
  if (parts.empty()) return "at Ctrl-C, which saves a checkpoint";
  return fmt::format("at {}", fmt::join(parts, " or "));
}

}  // namespace reverie
