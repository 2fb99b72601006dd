#include "data/doubts.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/rows.h"
#include "spaces/fields.h"

namespace reverie::data {
namespace {

using Doubts = std::vector<std::string>;

/// Values rarer than this fraction of the rows count as outliers, and say nothing about the scale.
constexpr double kStrays = 0.01;

bool is_common(int64_t values, const Extent& seen) {
  return static_cast<double>(values) > kStrays * static_cast<double>(seen.rows());
}

std::string range(const std::vector<double>& low, const std::vector<double>& high) {
  return fmt::format("[{:.4g}, {:.4g}]", std::ranges::min(low), std::ranges::max(high));
}

double reach(const std::vector<double>& low, const std::vector<double>& high) {
  return std::max(-std::ranges::min(low), std::ranges::max(high));
}

/// Returns whether every element has mean 0 and variance 1, more exactly than chance would explain.
bool is_standardized(const Extent& seen) {
  constexpr double kTolerance = 1e-3;
  const auto rows = static_cast<double>(seen.rows());
  for (size_t i = 0; i < seen.sums.size(); ++i) {
    if (std::abs(seen.sums[i] / rows) > kTolerance ||
        std::abs(seen.squares[i] / rows - 1) > kTolerance + 1 / rows)
      return false;
  }
  return !seen.whole && seen.sums.size() > 1;
}

std::string observation_doubt(const Extent& seen, const GymLeaf& leaf) {
  if (leaf.dtype == DType::kUint8 && !seen.whole && std::ranges::max(seen.most) <= 1)
    return "holds fractions up to 1 where the environment has bytes, so it may need "
           "data.obs_scale=255";
  if (is_standardized(seen)) return "has been standardised";
  if (!is_common(seen.outside_space, seen)) return "";
  size_t worst = 0;
  const auto excess = [&](size_t i) {
    return std::max(leaf.least(i) - seen.least[i], seen.most[i] - leaf.most(i));
  };
  for (size_t i = 0; i < seen.least.size(); ++i) worst = excess(i) > excess(worst) ? i : worst;
  return fmt::format("lies outside the environment's space: element {} spans {}, not {}", worst,
                     range({seen.least[worst]}, {seen.most[worst]}),
                     range({leaf.least(worst)}, {leaf.most(worst)}));
}

void doubt_observations(Doubts& doubts, const RawDataset& raw, const DataConfig& config) {
  const bool is_vouched_for = config.obs_scale == std::vector{1.0} && config.obs_offset.empty();
  const bool is_own =
      raw.stats().declares_env && config.obs_scale.empty() && config.obs_offset.empty();
  if (!raw.env() || is_own || is_vouched_for) return;
  for (const auto& [key, seen] : raw.stats().observation) {
    const std::string doubt = observation_doubt(seen, raw.declared().observation.at(key));
    if (doubt.empty()) continue;
    doubts.push_back(
        fmt::format("The data's '{}' {}. Set data.obs_scale and data.obs_offset to convert it to "
                    "the environment's units, or set data.obs_scale=1 to use it unchanged.",
                    key, doubt));
  }
}

/// Returns whether the actions' units are ambiguous: the values contradict the units that the
/// format suggests, or fit the other units equally well.
bool are_units_open(const Extent& seen, const GymLeaf& leaf, const RawDataset& raw) {
  const auto all = [](const std::vector<double>& bounds, const auto& holds) {
    return std::ranges::all_of(bounds, holds);
  };
  const double used = reach(seen.least, seen.most);
  const double allowed = reach(leaf.low, leaf.high);
  const bool is_in_unit = seen.outside_unit == 0;
  if (!std::isfinite(allowed)) return raw.normalized() && !is_in_unit;
  if (is_common(seen.far_outside, seen)) return true;
  if (all(leaf.low, [](double low) { return low == -1; }) &&
      all(leaf.high, [](double high) { return high == 1; }))
    return false;
  if (raw.normalized()) {
    const bool holds_unit = all(leaf.low, [](double low) { return low <= -1; }) &&
                            all(leaf.high, [](double high) { return high >= 1; });
    return used > kFarthestSample || (seen.outside_space == 0 && !(is_in_unit && holds_unit));
  }
  const bool fills_only_unit = used > 0.9 && allowed > 1.5;
  return is_common(seen.outside_space, seen) ||
         (is_in_unit && (fills_only_unit || raw.stats().units == Units::kUnclear));
}

void doubt_actions(Doubts& doubts, const RawDataset& raw, const Config& config) {
  const DataStats& stats = raw.stats();
  const GymSpace& declared = raw.declared().action;
  const bool is_own = !raw.normalized() && (stats.declares_env || !raw.env());
  const bool is_settled =
      config.data.action_units != "auto" || stats.units == Units::kRecorded || is_own;
  for (const auto& [key, seen] : stats.action) {
    const bool is_declared = declared.contains(key);
    const GymLeaf leaf = is_declared ? declared.at(key) : GymLeaf::box(DType::kFloat32, {});
    const std::string span =
        fmt::format("The data's '{}' spans {}", key, range(seen.least, seen.most));
    if (!is_declared && !config.action_bounds &&
        reading_of_actions(seen, raw) == Actions::kEither) {
      doubts.push_back(span +
                       " in whole numbers, which may be discrete or continuous values. Name the "
                       "environment, or set action_bounds if they are continuous.");
    }
    if (leaf.kind != GymLeaf::Kind::kBox || (!is_declared && !is_floating(seen.dtype))) continue;
    const std::string bounds =
        std::isfinite(reach(leaf.low, leaf.high)) ? ", " + range(leaf.low, leaf.high) : "";
    if (raw.normalized() && config.action_bounds && !bounds.empty() &&
        (config.action_bounds->first > std::ranges::min(leaf.low) ||
         config.action_bounds->second < std::ranges::max(leaf.high)) &&
        reach(leaf.low, leaf.high) < kPlaceholderBound) {
      doubts.push_back(span +
                       " in normalized units, which may stand for the declared bounds or for "
                       "action_bounds. Run `reverie data convert --env` to convert it to the "
                       "environment's units.");
    } else if (2 * seen.far_outside > seen.count) {
      doubts.push_back(fmt::format(
          "{}, mostly far outside the action space{}. Store it in the environment's units.", span,
          bounds));
    } else if (!is_settled && are_units_open(seen, leaf, raw)) {
      doubts.push_back(
          fmt::format("{}. Set data.action_units=env if that is in the environment's units{}, or "
                      "data.action_units=normalized if -1 and 1 stand for the action bounds.",
                      span, bounds));
    }
  }
}

/// Warns if many episodes end with `done` at exactly the longest length, which suggests a time
/// limit.
void doubt_dones(Doubts& doubts, const RawDataset& raw) {
  const std::vector<Episode>& episodes = raw.episodes();
  const int64_t longest =
      std::ranges::max_element(episodes, {}, &Episode::logged_steps)->logged_steps;
  const auto ending_at = [&](int64_t steps) {
    return std::ranges::count_if(episodes, [&](const Episode& episode) {
      return episode.is_end_assumed && episode.logged_steps == steps;
    });
  };
  const int64_t count = ending_at(longest);
  const int64_t ends = std::ranges::count(episodes, true, &Episode::terminated);
  const bool is_pile = count == ends ? count > 1 : count > 2 * ending_at(longest - 1) + 2;
  if (!is_pile || longest == 1) return;
  doubts.push_back(fmt::format(
      "{0} episodes end with a `done` at step {1}, and none later. If that is a time limit, set "
      "max_episode_steps={1}; if the task ends there, set data.columns.terminateds=dones.",
      count, longest));
}

/// Warns if nothing in the data shows where episodes were truncated. One file per episode needs no
/// end flags, and a user's own table is trusted if it has some.
void doubt_cut_offs(Doubts& doubts, const RawDataset& raw) {
  const std::vector<Episode>& episodes = raw.episodes();
  const bool is_bare = episodes.size() == 1 && !episodes[0].ended() && episodes[0].steps > 1;
  if (raw.env() || raw.time_limit() ||
      std::ranges::none_of(episodes, &Episode::may_hide_cut_offs) ||
      !(is_bare || raw.stats().formats.contains("D4RL")))
    return;
  doubts.push_back(
      fmt::format("Nothing in the data shows where an episode was truncated. Name a column of end "
                  "flags in data.columns.dones, name the environment, or set max_episode_steps to "
                  "the time limit (or to {} if no episode was truncated).",
                  std::ranges::max_element(episodes, {}, &Episode::steps)->steps + 1));
}

void doubt_order(Doubts& doubts, const RawDataset& raw, int64_t rows, double usual_share,
                 const std::string& column) {
  const int64_t unflagged = raw.steps() - std::ranges::count_if(raw.episodes(), &Episode::ended);
  if (rows < 2 || static_cast<double>(rows) <= usual_share * static_cast<double>(unflagged)) return;
  doubts.push_back(fmt::format(
      "The rows are out of order: by their {2}, {0} of {1} do not lead to the next row. Sort the "
      "rows, or name the column that identifies each environment in data.columns.env_id. If the "
      "column {2} means something else, set data.columns.{2}=null.",
      rows, raw.steps(), column));
}

Doubts doubts_about(const RawDataset& raw, const Config& config, Reliance reliance) {
  Doubts doubts;
  doubt_observations(doubts, raw, config.data);
  doubt_actions(doubts, raw, config);
  if (reliance == Reliance::kValues) return doubts;
  // Without rewards, it makes no difference whether an episode was terminated or truncated.
  if (raw.stats().has_rewards) doubt_dones(doubts, raw);
  doubt_cut_offs(doubts, raw);
  // A step counter reveals only some out-of-order rows, whereas next observations reveal them all.
  doubt_order(doubts, raw, raw.stats().skips, 0.1, "t");
  if (reliance == Reliance::kOrder) doubt_order(doubts, raw, raw.stats().breaks, 0.4, "new_obs");
  return doubts;
}

/// Warns if the data comes from another task or has episodes longer than the time limit. That may
/// be intended, but the data's returns are then not comparable with the environment's.
void compare_with_env(std::vector<std::string>& found, const RawDataset& raw,
                      const Config& config) {
  if (!raw.env()) return;
  for (const std::string& name : raw.stats().envs) {
    if (!config.given_env && !lowercase(config.env).ends_with(lowercase(name)))
      found.push_back(
          fmt::format("The data was recorded in {}, not in {}.", excerpt(name), config.env));
  }
  const int64_t limit = raw.time_limit().value_or(INT64_MAX);
  const int64_t longer = std::ranges::count_if(
      raw.episodes(), [&](const Episode& episode) { return episode.steps > limit; });
  if (longer == 0) return;
  const std::optional<double> within_limit = raw.mean_return_within_limit();
  found.push_back(fmt::format(
      "{} of the {} episodes are longer than the time limit of {} steps{}. Set max_episode_steps "
      "to change the limit.",
      longer, raw.episodes().size(), limit,
      within_limit ? fmt::format(", within which the mean return is {:.4g}", *within_limit) : ""));
}

}  // namespace

void refuse_doubts(const RawDataset& raw, const Config& config, Reliance reliance) {
  const Doubts doubts = doubts_about(raw, config, reliance);
  if (!doubts.empty())
    throw InputError("{}: {}", raw.sources().paths[0].string(), fmt::join(doubts, " "));
}

std::vector<std::string> omissions(const RawDataset& raw, const Config& config) {
  std::vector<std::string> found(raw.stats().warnings.begin(), raw.stats().warnings.end());
  compare_with_env(found, raw, config);
  if (const auto& keys = raw.stats().spare_keys; !keys.empty()) {
    found.push_back(fmt::format("The part '{}' is not used, since {} leaves it out.",
                                fmt::join(keys, "', '"),
                                raw.env() ? config.env : "obs_keys or the data's own space"));
  }
  if (const std::vector<Path>& skipped = raw.sources().skipped; !skipped.empty()) {
    found.push_back(
        fmt::format("{}{} is a note, a picture or a program, and was skipped.", skipped[0].string(),
                    skipped.size() > 1 ? fmt::format(", with {} more,", skipped.size() - 1) : ""));
  }
  return found;
}

std::vector<std::string> warnings_about(const RawDataset& raw, const Config& config) {
  std::vector<std::string> found = doubts_about(raw, config, Reliance::kOrder);
  if (!raw.stats().has_rewards)
    found.emplace_back("There are no rewards; data.columns.rewards can name their column.");
  std::ranges::move(omissions(raw, config), std::back_inserter(found));
  return found;
}

}  // namespace reverie::data
