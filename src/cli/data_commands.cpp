#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "api/datasets.h"
#include "base/errors.h"
#include "cli/commands.h"
#include "data/columns.h"
#include "report/units.h"
#include "train/summary.h"

namespace reverie::cli {
namespace {

constexpr size_t kMostShown = 64;  // The most values of the first step to show.

/// Moves every positional argument that is not a key=value setting into `data`, as a path.
Arguments with_paths(Arguments arguments) {
  const auto settings = std::ranges::stable_partition(arguments.words, [](const std::string& word) {
    return !is_assignment(word) || word.find('/') < word.find('=') ||
           std::filesystem::exists(word.substr(0, 255));
  });
  arguments.data.assign(arguments.words.begin(), settings.begin());
  arguments.words.erase(arguments.words.begin(), settings.begin());
  return arguments;
}

Config data_config(const Arguments& arguments) {
  Config config = config_of(arguments);
  if (config.data.paths.empty()) throw InputError("give the path of a data set");
  return config;
}

/// Statistics over all the parts of the observation, or of the action.
struct Totals {
  explicit Totals(const data::Extents& extents) {
    for (const auto& [key, seen] : extents) {
      sum += std::reduce(seen.sums.begin(), seen.sums.end());
      least = std::min(least, std::ranges::min(seen.least));
      most = std::max(most, std::ranges::max(seen.most));
      first.insert(first.end(), seen.first.begin(), seen.first.end());
    }
    first.resize(std::min(first.size(), kMostShown));
  }

  double sum = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  std::vector<double> first;
};

std::string lines_for(std::string_view label, const data::Extents& extents) {
  std::string text;
  for (const auto& [key, seen] : extents) {
    text += summary_line(
        text.empty() ? label : "",
        fmt::format("{}{} {}, from {:.4g} to {:.4g}", extents.size() > 1 ? key + ": " : "",
                    seen.shape, name_of(seen.dtype), std::ranges::min(seen.least),
                    std::ranges::max(seen.most)));
  }
  return text;
}

std::string text_of(const DataReport& report) {
  const data::DataStats& stats = report.stats;
  std::string text = summary_line(
      "format", fmt::format("{}{}", fmt::join(stats.formats, ", "),
                            report.files > 1 ? fmt::format(", in {} files", report.files) : ""));
  text += summary_line("steps", format_count(report.steps));
  text += summary_line(
      "episodes", fmt::format("{} ({} terminated, {} truncated)", format_count(report.episodes),
                              format_count(report.terminations), format_count(report.truncations)));
  text += summary_line(
      "lengths",
      fmt::format("{} to {} steps, {:.0f} on average", format_count(report.shortest),
                  format_count(report.longest),
                  static_cast<double>(report.steps) / static_cast<double>(report.episodes)));
  if (!stats.envs.empty())
    text += summary_line("recorded in", data::listing({stats.envs.begin(), stats.envs.end()}));
  if (report.mean_return)
    text += summary_line("mean return", fmt::format("{:.6g}", *report.mean_return));
  text += lines_for("observation", stats.observation) + lines_for("action", stats.action);
  if (std::ranges::any_of(stats.action, [](const auto& entry) { return !entry.second.whole; })) {
    text += summary_line(
        "", report.normalized ? "read in normalized units" : "read in the environment's units");
  }
  if (!stats.unused_columns.empty())
    text += summary_line("not used", data::listing(stats.unused_columns));
  return text + warning_lines(report.warnings);
}

Result result_of(const DataReport& report) {
  const Totals observation(report.stats.observation);
  const Totals action(report.stats.action);
  return {.json = {{"steps", report.steps},
                   {"episodes", report.episodes},
                   {"length_range", {report.shortest, report.longest}},
                   {"mean_return", or_null(report.mean_return)},
                   {"sum_actions", action.sum},
                   {"warnings", report.warnings},
                   {"unused_columns", report.stats.unused_columns},
                   {"formats", report.stats.formats},
                   {"terminations", report.terminations},
                   {"truncations", report.truncations},
                   {"sum_observations", observation.sum},
                   {"action_range", {action.least, action.most}},
                   {"action_units", report.normalized ? "normalized" : "env"},
                   {"first_step",
                    {{"observation", observation.first},
                     {"action", action.first},
                     {"reward", report.stats.first_reward}}}},
          .text = text_of(report)};
}

}  // namespace

Result data_inspect(const Arguments& arguments) {
  return result_of(inspect_data(data_config(with_paths(arguments))));
}

Result data_convert(const Arguments& arguments) {
  Arguments input = with_paths(arguments);
  if (input.data.size() < 2)
    throw InputError("give the data set to read, and then the one to write");
  const Path out = input.data.back();
  input.data.pop_back();
  return result_of(convert_data(data_config(input), out, catch_signals()));
}

Result data_record(const Arguments& arguments) {
  return result_of(record_data(player_of(arguments), {.out = arguments.out.value_or(""),
                                                      .mode = arguments.mode,
                                                      .episodes = arguments.episodes,
                                                      .seed = static_cast<uint64_t>(arguments.seed),
                                                      .cancelled = catch_signals()}));
}

}  // namespace reverie::cli
