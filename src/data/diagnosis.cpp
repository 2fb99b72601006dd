#include "data/raw_dataset.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace reverie::data {
namespace {

using Warnings = std::vector<std::string>;

constexpr double kFarthestSample = 6;  // An unclipped Gaussian policy in [−1, 1] stays within this.

std::string percent(int64_t part, const Extent& seen) {
  return fmt::format("{:.3g}%", 100 * static_cast<double>(part) / static_cast<double>(seen.count));
}

std::string range(const std::vector<double>& low, const std::vector<double>& high) {
  return fmt::format("[{:.4g}, {:.4g}]", std::ranges::min(low), std::ranges::max(high));
}

double reach(const std::vector<double>& low, const std::vector<double>& high) {
  return std::max(-std::ranges::min(low), std::ranges::max(high));
}

void check_observation(Warnings& warnings, const std::string& key, const Extent& seen,
                       const GymLeaf& leaf, const std::string& owner) {
  if (leaf.dtype == DType::kUint8 && !seen.whole && std::ranges::max(seen.most) <= 1) {
    warnings.push_back(
        fmt::format("'{}' holds fractions up to 1, but in {} it is bytes. Set data.obs_scale=255.",
                    key, owner));
  }
  if (seen.outside_space == 0) return;
  size_t worst = 0;
  const auto excess = [&](size_t i) {
    return std::max(leaf.least(i) - seen.least[i], seen.most[i] - leaf.most(i));
  };
  for (size_t i = 0; i < seen.least.size(); ++i) worst = excess(i) > excess(worst) ? i : worst;
  warnings.push_back(fmt::format(
      "{} of the values of '{}' lie outside the observation space of {}: element {} spans {}, not "
      "{}. "
      "If they were scaled or standardised, data.obs_scale and data.obs_offset undo that.",
      percent(seen.outside_space, seen), key, owner, worst,
      range({seen.least[worst]}, {seen.most[worst]}),
      range({leaf.least(worst)}, {leaf.most(worst)})));
}

/// `assumed` decides where the values do not.
bool looks_normalized(const Extent& seen, const GymLeaf& leaf, bool assumed) {
  const double used = reach(seen.least, seen.most);
  const double allowed = reach(leaf.low, leaf.high);
  if (!std::isfinite(allowed)) return assumed && used < kFarthestSample;
  if (seen.outside_unit == 0) {
    if (seen.outside_space > 0) return true;
    // They fill one range and not the other, or else nothing can be said.
    if (used > 0.9 && allowed > 1.5) return true;
    return used > 0.9 * allowed && allowed < 0.7 ? false : assumed;
  }
  if (used > kFarthestSample) return false;
  return seen.outside_space == 0 && used > 0.9 * allowed && allowed > 1.1 ? false : assumed;
}

void check_action(Warnings& warnings, const std::string& key, const Extent& seen,
                  const GymLeaf& leaf, const RawDataset& raw, const Config& config) {
  const bool assumed = raw.normalized();
  const auto is = [](double bound) { return [bound](double value) { return value == bound; }; };
  const bool same_units =
      std::ranges::all_of(leaf.low, is(-1)) && std::ranges::all_of(leaf.high, is(1));
  const bool apparent = same_units ? assumed : looks_normalized(seen, leaf, assumed);
  const auto outside = [&](bool normalized) {
    return normalized ? seen.outside_unit : seen.outside_space;
  };
  const bool doubtful =
      apparent != assumed && (config.data.action_units == "auto" || outside(assumed) > 0);
  const bool needs_clip = outside(apparent) > 0 && !config.data.clip_actions;
  if (!doubtful && !needs_clip) return;

  const auto units = [&](bool normalized) {
    if (normalized) return std::string("normalized units, [-1, 1]");
    return "the environment's units" +
           (std::isfinite(reach(leaf.low, leaf.high)) ? ", " + range(leaf.low, leaf.high) : "");
  };
  std::string text = fmt::format("The values of '{}' span {}, and appear to be in {}", key,
                                 range(seen.least, seen.most), units(apparent));
  if (doubtful) text += fmt::format(", but are read in {}", units(assumed));
  if (outside(apparent) > 0)
    text += fmt::format("; {} lie outside the action space", percent(outside(apparent), seen));
  text += fmt::format(". Set data.action_units={}", apparent ? "normalized" : "env");
  warnings.push_back(text + (needs_clip ? " and data.clip_actions=true." : "."));
}

void check_ends(Warnings& warnings, const RawDataset& raw, const Config& config) {
  const std::vector<Episode>& episodes = raw.episodes();
  const int64_t longest = std::ranges::max(episodes, {}, &Episode::steps).steps;
  const int64_t ended = std::ranges::count(episodes, true, &Episode::terminated);
  const int64_t at_limit = std::ranges::count_if(episodes, [&](const Episode& episode) {
    return episode.terminated && episode.steps == longest;
  });
  const bool matters = config.about().has_world_model;
  if (matters && raw.stats().has_only_dones && ended > 1 && at_limit == ended) {
    warnings.push_back(fmt::format(
        "Every `dones` falls at step {}, as a time limit's would, but is read as the task's end. "
        "data.dones=truncated reads it as a time limit.",
        longest));
  }
  if (!raw.stats().marks_time_limits) {
    warnings.emplace_back(
        "The file has no `timeouts`, so episodes that were cut off run together. Set "
        "max_episode_steps to their length.");
  }
}

}  // namespace

Warnings diagnose(const RawDataset& raw, const Config& config) {
  Warnings warnings;
  const DataStats& stats = raw.stats();
  const GymSpaces& declared = raw.declared();
  const std::string owner = raw.env() ? config.env : "the data set";
  for (const auto& [key, seen] : stats.observation) {
    if (declared.observation.contains(key))
      check_observation(warnings, key, seen, declared.observation.at(key), owner);
  }
  for (const auto& [key, seen] : stats.action) {
    const bool is_declared = declared.action.contains(key);
    const GymLeaf leaf = is_declared ? declared.action.at(key) : GymLeaf::box(DType::kFloat32, {});
    if (is_declared ? leaf.kind == GymLeaf::Kind::kBox : !seen.whole)
      check_action(warnings, key, seen, leaf, raw, config);
  }
  check_ends(warnings, raw, config);
  if (!stats.has_rewards)
    warnings.emplace_back("There are no rewards; data.columns.rewards can name their column.");
  if (!stats.spare_keys.empty()) {
    warnings.push_back(fmt::format("{} has no part called '{}', so that is not used.", owner,
                                   fmt::join(stats.spare_keys, "' or '")));
  }
  if (const std::vector<Path>& skipped = raw.sources().skipped; !skipped.empty()) {
    warnings.push_back(
        fmt::format("{}{} does not look like data, and was skipped.", skipped[0].string(),
                    skipped.size() > 1 ? fmt::format(", with {} more,", skipped.size() - 1) : ""));
  }
  return warnings;
}

}  // namespace reverie::data
