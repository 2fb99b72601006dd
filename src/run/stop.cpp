#include "run/stop.h"

#include <fmt/ranges.h>

#include "report/units.h"

namespace reverie {
namespace {

/// Calls `use(name, reached, limit)` for each limit that is set.
void each_limit(const StopConfig& stop, const Counters& counters, const auto& use) {
  const auto visit = [&](const char* name, auto reached, const auto& limit) {
    if (limit) use(name, static_cast<double>(reached), static_cast<double>(*limit));
  };
  visit("env_steps", counters.env_steps, stop.env_steps);
  visit("updates", counters.updates, stop.updates);
  visit("iterations", counters.iterations, stop.iterations);
  visit("seconds", counters.seconds, stop.seconds);
}

}  // namespace

std::optional<std::string> met_condition(const StopConfig& stop, const Counters& counters) {
  if (stop.eval_return && counters.eval_return >= stop.eval_return) return "eval_return";
  std::optional<std::string> met;
  each_limit(stop, counters, [&](const char* name, double reached, double limit) {
    if (!met && reached >= limit) met = name;
  });
  return met;
}

std::optional<double> share_done(const StopConfig& stop, const Counters& counters) {
  std::optional<double> share;
  each_limit(stop, counters, [&](const char*, double reached, double limit) {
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
