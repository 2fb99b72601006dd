#include "data/table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/episode_ends.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

int64_t row_count(const Arrays& column) { return column.begin()->second.rows(); }

void check_values(const Array& array) {
  const int64_t width =
      checked_bytes(array.row_shape(), static_cast<int64_t>(size_of(array.dtype())), kLargestStep) /
      static_cast<int64_t>(size_of(array.dtype()));
  if (!is_floating(array.dtype())) return;
  with_values(array, [&](auto values) {
    for (int64_t i = 0; i < array.size(); ++i) {
      const auto value = static_cast<double>(values[i]);
      if (std::abs(value) <= std::numeric_limits<float>::max()) continue;
      throw RowError(i / width, std::isnan(value)
                                    ? "it holds NaN"
                                    : "it holds infinity, or a number too large for float32");
    }
  });
}

Arrays read_parts(const Table& table, const Columns::Parts& parts, std::optional<int64_t> rows) {
  Arrays whole;
  for (const auto& [key, names] : parts) {
    std::vector<Array> joined;
    for (const std::string& name : names) {
      Arrays column = table.column(name, rows);
      rows = row_count(column);
      if (names.size() == 1) {
        add_parts(whole, key, std::move(column));
      } else {
        for (auto& [path, array] : column) joined.push_back(std::move(array));
      }
    }
    if (!joined.empty()) whole[key] = join_columns(joined);
  }
  return whole;
}

/// The columns of a table of steps, decoded.
struct Steps {
  Steps(const Table& table, const Columns& columns, const DataConfig& config)
      : observation(with_root(read_parts(table, columns.observation, std::nullopt), kObservation)),
        count(row_count(observation)),
        next_observation(
            with_root(read_parts(table, columns.next_observation, count), kObservation)),
        action(with_root(read_parts(table, columns.action, count), kAction)),
        rewards(columns.reward ? table.numbers(*columns.reward, count)
                               : std::vector<double>(count)) {
    if (!next_observation.empty() && !same_shapes(observation, next_observation, 1)) {
      table.origin.blame(
          0, column_names(columns.next_observation),
          fmt::format("it has shape {}, but the observations have {}; "
                      "data.columns.new_obs=null leaves it out",
                      describe_shapes(next_observation, 1), describe_shapes(observation, 1)));
    }
    read_ends(table, columns, config);
    read_ids(table, columns);
  }

  void read_ends(const Table& table, const Columns& columns, const DataConfig& config) {
    const auto flags = [&](const std::optional<std::string>& name) {
      return name ? table.flags(*name, count) : std::vector<double>(count);
    };
    const EndFlags own = {flags(columns.terminated), flags(columns.truncated)};
    ends = with_dones(own, flags(columns.done), columns.terminated.has_value(), config);
  }

  void read_ids(const Table& table, const Columns& columns) {
    ids.resize(count);
    if (!columns.episode) return;
    std::vector names = {*columns.episode};
    if (columns.agent) names.push_back(*columns.agent);
    for (const std::string& name : names) {
      const std::vector<std::string> labels = table.labels(name);
      if (std::ssize(labels) != count) {
        table.origin.blame(0, name, fmt::format("it has {} rows, not {}", labels.size(), count));
      }
      for (int64_t i = 0; i < count; ++i) {
        ids[i] += labels[i];
        if (ids[i].empty()) table.origin.blame(i, name, "it is empty");
        ids[i] += '\n';
      }
    }
  }

  EpisodeFragment fragment(const Shape& rows, const Origin& origin) const {
    const int64_t last = rows.back();
    EpisodeFragment fragment{.terminated = ends.terminated[last] != 0,
                             .truncated = ends.truncated[last] != 0,
                             .id = ids[last],
                             .origin = {.holder = origin.holder, .unit = origin.unit}};
    for (const auto& [key, array] : action) fragment.action[key] = take_rows(array, rows);
    for (const auto& [key, array] : observation) {
      std::vector parts = {take_rows(array, rows)};
      if (!next_observation.empty())
        parts.push_back(slice_rows(next_observation.at(key), last, last + 1));
      fragment.observation[key] = join_rows(parts);
    }
    for (const int64_t row : rows) {
      fragment.rewards.push_back(rewards[row]);
      fragment.origin.numbers.push_back(origin.number(row));
    }
    return fragment;
  }

  Arrays observation;
  int64_t count;
  Arrays next_observation;
  Arrays action;
  std::vector<double> rewards;
  EndFlags ends;
  std::vector<std::string> ids;
};

}  // namespace

Arrays Table::column(const std::string& name, std::optional<int64_t> rows) const try {
  Arrays parts = decode(name);
  std::erase_if(parts, [](auto& part) { return element_count(part.second.row_shape()) == 0; });
  if (parts.empty()) throw InputError("it has no numbers");
  for (const auto& [key, array] : parts) {
    if (const int64_t needed = rows.value_or(row_count(parts)); array.rows() != needed) {
      throw RowError(std::min(needed, array.rows()),
                     fmt::format("ragged: it has {} rows, not {}", array.rows(), needed));
    }
    check_values(array);
  }
  return parts;
} catch (const RowError& error) {
  origin.blame(error.row, name, error.what());
} catch (const InputError& error) {
  origin.blame(0, name, error.what());
}

std::vector<double> Table::numbers(const std::string& name, int64_t rows) const {
  const Arrays parts = column(name, rows);
  if (parts.size() > 1 || parts.begin()->second.size() != rows) {
    origin.blame(0, name,
                 fmt::format("it has shape {}, not one number", describe_shapes(parts, 1)));
  }
  return to_doubles(parts.begin()->second);
}

std::vector<double> Table::flags(const std::string& name, int64_t rows) const {
  std::vector<double> values = numbers(name, rows);
  for (int64_t i = 0; i < rows; ++i) {
    if (values[i] == 0 || values[i] == 1) continue;
    origin.blame(i, name, fmt::format("it is {}, not true, false, 1 or 0", values[i]));
  }
  return values;
}

Source source_of(std::string format, const Columns& columns) {
  return {.format = std::move(format),
          .normalized = columns.are_rllibs,
          .has_rewards = columns.reward.has_value(),
          .has_only_dones = columns.done && !columns.terminated && !columns.truncated,
          .unique_ids = columns.are_rllibs,
          .observation_column = column_names(columns.observation),
          .action_column = column_names(columns.action)};
}

std::vector<EpisodeFragment> cut_into_fragments(const Table& table, const Columns& columns,
                                                const DataConfig& config) {
  const Steps steps(table, columns, config);
  // Rows of several environments may alternate, so each id collects its own.
  std::vector<Shape> groups;
  std::unordered_map<std::string_view, size_t> open;
  for (int64_t row = 0; row < steps.count; ++row) {
    const auto [group, is_new] = open.try_emplace(steps.ids[row], groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(row);
    if (steps.ends.terminated[row] + steps.ends.truncated[row] > 0) open.erase(group);
  }
  std::vector<EpisodeFragment> fragments;
  fragments.reserve(groups.size());
  for (const Shape& rows : groups) fragments.push_back(steps.fragment(rows, table.origin));
  return fragments;
}

EpisodeFragment whole_episode(const Table& table, bool padded) {
  EpisodeFragment fragment{.observation = with_root(table.column("observations"), kObservation),
                           .origin = table.origin};
  const int64_t steps = row_count(fragment.observation) - 1;
  if (steps < 1) table.origin.blame(0, "observations", "the episode has no steps");
  const int64_t rows = padded ? steps + 1 : steps;
  fragment.action = slice_rows(with_root(table.column("actions", rows), kAction), 0, steps);
  fragment.rewards = table.numbers("rewards", rows);
  fragment.rewards.resize(steps);
  fragment.terminated = table.flags("terminations", rows)[steps - 1] != 0;
  fragment.truncated = table.flags("truncations", rows)[steps - 1] != 0;
  return fragment;
}

}  // namespace reverie::data
