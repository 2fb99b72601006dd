#include "data/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/limits.h"
#include "spaces/fields.h"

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

/// Returns whether the column would be read as images if it had a key of its own. Small grids lose
/// little as vectors, so they do not count.
bool holds_images(const Array& column) {
  GymSpace alone = {{kObservation, GymLeaf::box(column.dtype(), column.row_shape())}};
  choose_readings(alone, {}, /*least_image_values=*/256);
  return alone.at(kObservation).reading.starts_with("image");
}

Arrays read_parts(const Table& table, const Columns::Parts& parts, std::optional<int64_t> rows) {
  Arrays whole;
  for (const auto& [key, names] : parts) {
    if (names.size() == 1) {
      add_parts(whole, key, table.column(names[0], rows));
    } else if (auto numbers = table.plain_numbers ? table.plain_numbers(names) : std::nullopt) {
      whole[key] = std::move(*numbers);
    } else {
      std::vector<Array> joined;
      for (const std::string& name : names) {
        for (auto& [path, array] : table.column(name, rows)) {
          if (is_text(array))
            table.origin.blame(0, name, fmt::format("'{}' is text", excerpt(path)));
          if (holds_images(array)) {
            table.origin.blame(0, name,
                               "an image cannot be joined with other columns into a vector; give "
                               "it its own key, as in data.columns.obs={state: A, camera: B}");
          }
          rows = joined.emplace_back(std::move(array)).rows();
        }
      }
      whole[key] = join_columns(joined);
    }
    rows = row_count(whole);
  }
  return whole;
}

/// The columns of a table of steps, decoded.
class Steps {
 public:
  Steps(const Table& table, const Columns& columns)
      : origin_(table.origin),
        observation_(with_root(read_parts(table, columns.observation, std::nullopt), kObservation)),
        rows_(row_count(observation_)),
        next_observation_(
            with_root(read_parts(table, columns.next_observation, rows_), kObservation)),
        action_(with_root(read_parts(table, columns.action, rows_), kAction)),
        rewards_(columns.reward ? table.numbers(*columns.reward, rows_)
                                : std::vector<double>(rows_)) {
    if (!next_observation_.empty() && !same_shapes(observation_, next_observation_, 1)) {
      origin_.blame(
          0, listing(names_in(columns.next_observation)),
          fmt::format("it has shape {}, but the observations have {}; "
                      "data.columns.new_obs=null leaves it out",
                      describe_shapes(next_observation_, 1), describe_shapes(observation_, 1)));
    }
    read_flags(table, columns);
    read_ids(table, columns);
    if (columns.step) read_counts(table, *columns.step, columns.is_step_chosen);
  }

  /// Splits the rows into fragments wherever an episode may end. Episodes may be interleaved, so
  /// rows are grouped by id.
  std::vector<EpisodeFragment> fragments() const {
    std::vector<Shape> groups;
    std::vector<size_t> group_of(rows_);
    for (int64_t row = 0; row < rows_; ++row) {
      const bool goes_on = before_[row] >= 0 && leads_to(before_[row], row);
      group_of[row] = goes_on ? group_of[before_[row]] : groups.size();
      (goes_on ? groups[group_of[row]] : groups.emplace_back()).push_back(row);
    }
    std::vector<EpisodeFragment> cut;
    cut.reserve(groups.size());
    for (const Shape& rows : groups) cut.push_back(fragment(rows));
    return cut;
  }

 private:
  /// Reads the end flags. If there is also a flag for one kind of ending, `dones` means the other.
  void read_flags(const Table& table, const Columns& columns) {
    const auto flags = [&](const std::optional<std::string>& name) {
      return name ? table.flags(*name, rows_) : std::vector<double>(rows_);
    };
    terminated_ = flags(columns.terminated);
    truncated_ = flags(columns.truncated);
    done_ = flags(columns.done);
    first_ = flags(columns.first);
    if (!columns.terminated && !columns.truncated) return;
    for (int64_t row = 0; row < rows_; ++row) {
      if (std::exchange(done_[row], 0) != 0 && terminated_[row] + truncated_[row] == 0)
        (columns.terminated ? truncated_ : terminated_)[row] = 1;
    }
  }

  void read_ids(const Table& table, const Columns& columns) {
    ids_.resize(rows_);
    std::vector<std::string> names = columns.players;
    if (columns.episode) names.push_back(*columns.episode);
    players_.resize(rows_);
    for (const std::string& name : names) {
      if (&name == &names.back() && columns.episode) players_ = ids_;
      const std::vector<std::string> labels = table.labels(name);
      if (std::ssize(labels) != rows_)
        origin_.blame(0, name, fmt::format("it has {} rows, not {}", labels.size(), rows_));
      for (int64_t row = 0; row < rows_; ++row) {
        if (labels[row].empty() && name == columns.episode) origin_.blame(row, name, "it is empty");
        ids_[row].append(labels[row]).push_back('\n');
      }
    }
    if (!columns.episode) players_ = ids_;
    std::unordered_map<std::string_view, int64_t> latest;
    for (int64_t row = 0; row < rows_; ++row)
      before_.push_back(std::exchange(latest.try_emplace(ids_[row], -1).first->second, row));
  }

  /// Reads the step counter. A column with such a name may instead hold dates, seconds or a
  /// constant, and is then ignored. If the user chose the column, values that are not integers are
  /// an error.
  void read_counts(const Table& table, const std::string& name, bool is_chosen) try {
    const std::vector<double> counts = table.numbers(name, rows_);
    int64_t pairs = 0;
    int64_t changes = 0;
    int64_t ones = 0;
    for (int64_t row = 0; row < rows_; ++row) {
      if (counts[row] != std::round(counts[row]) || std::abs(counts[row]) > 0x1p53)
        origin_.blame(row, name, "it is not a whole number of steps");
      if (before_[row] < 0) continue;
      ++pairs;
      changes += counts[row] != counts[before_[row]] ? 1 : 0;
      ones += counts[row] == counts[before_[row]] + 1 ? 1 : 0;
    }
    if (pairs > 0 && changes == 0) return;
    counts_.assign(counts.begin(), counts.end());
    counts_by_one_ = 2 * ones > pairs;
  } catch (const InputError&) {
    if (is_chosen) throw;
  }

  std::optional<StepCount> count(int64_t first, int64_t last) const {
    if (counts_.empty()) return std::nullopt;
    return StepCount{.first = counts_[first], .last = counts_[last], .is_by_one = counts_by_one_};
  }

  bool leads_to(int64_t row, int64_t later) const {
    if (terminated_[row] + truncated_[row] + done_[row] + first_[later] > 0) return false;
    const auto from = count(row, row);
    const auto to = count(later, later);
    return (!from || !to || from->leads_to(*to)) &&
           (next_observation_.empty() ||
            hash_of_row(next_observation_, row) == hash_of_row(observation_, later));
  }

  EpisodeFragment fragment(const Shape& rows) const {
    const int64_t last = rows.back();
    EpisodeFragment fragment{.terminated = terminated_[last] != 0,
                             .truncated = truncated_[last] != 0,
                             .done = done_[last] != 0,
                             .is_first = first_[rows[0]] != 0,
                             .id = ids_[last],
                             .player = players_[last],
                             .count = count(rows[0], last),
                             .origin = {.holder = origin_.holder, .unit = origin_.unit}};
    for (const auto& [key, array] : action_) fragment.action[key] = take_rows(array, rows);
    for (const auto& [key, array] : observation_) {
      Array& taken = fragment.observation[key] = take_rows(array, rows);
      if (!next_observation_.empty())
        taken = join_rows(
            std::array{std::move(taken), slice_rows(next_observation_.at(key), last, last + 1)});
    }
    for (const int64_t row : rows) {
      fragment.rewards.push_back(rewards_[row]);
      fragment.origin.numbers.push_back(origin_.number(row));
      fragment.gaps += row != rows[0] && before_[row] != row - 1 ? 1 : 0;
    }
    return fragment;
  }

  const Origin& origin_;
  Arrays observation_;
  int64_t rows_;
  Arrays next_observation_;
  Arrays action_;
  std::vector<double> rewards_;
  std::vector<double> terminated_, truncated_, done_, first_;
  std::vector<std::string> ids_, players_;
  Shape before_;  // The latest earlier row with the same id, or −1.
  Shape counts_;
  bool counts_by_one_ = false;
};

}  // namespace

Arrays Table::column(const std::string& name, std::optional<int64_t> rows) const try {
  if (auto numbers = plain_numbers ? plain_numbers({name}) : std::nullopt) {
    numbers->reshape({numbers->rows()});
    return {{"", std::move(*numbers)}};
  }
  Arrays parts = decode(name);
  std::erase_if(parts, [](auto& part) {
    return element_count(part.second.row_shape()) == 0 && !is_text(part.second);
  });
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

Table table_of(std::map<std::string, Arrays> columns, Origin origin) {
  const auto held = std::make_shared<const decltype(columns)>(std::move(columns));
  const auto decode = [held](const std::string& name) {
    if (!held->contains(name)) throw InputError("it is missing");
    return held->at(name);
  };
  return {.origin = std::move(origin),
          .decode = decode,
          .labels = [decode](const std::string& name) { return to_labels(decode(name)); }};
}

Source source_of(std::string format, const Columns& columns) {
  const bool shows_ends = columns.truncated || columns.first || !columns.next_observation.empty();
  return {
      .format = std::move(format),
      .normalized = columns.is_rllibs,
      .units = columns.has_rllibs_names && !columns.is_rllibs ? Units::kUnclear : Units::kUsual,
      .has_rewards = columns.reward.has_value(),
      .is_table = true,
      .shows_cut_offs = shows_ends || columns.episode || (columns.done && columns.terminated),
      .has_only_ids = columns.episode && !shows_ends && !columns.done && columns.players.empty(),
      .unique_ids = columns.is_rllibs,
      .observation_column = listing(names_in(columns.observation)),
      .action_column = listing(names_in(columns.action)),
      .unused_columns = columns.unused};
}

std::vector<EpisodeFragment> cut_into_fragments(const Table& table, const Columns& columns) {
  return Steps(table, columns).fragments();
}

void submit_steps(const std::string& format, const Columns& columns, Rows rows,
                  const ReadContext& reading,
                  const std::function<std::map<std::string, Arrays>(int64_t, int64_t)>& read) {
  const auto shared = std::make_shared<const Columns>(columns);
  const Source source = source_of(format, columns);
  // Each column adds a fixed cost per block, so wide tables get larger blocks.
  const int64_t stride =
      std::max<int64_t>(kBlockBytes, 4096 * std::ssize(columns.used())) / rows.bytes_each + 1;
  for (int64_t first = 0; first < rows.count; first += stride) {
    const Table table =
        table_of(read(first, std::min(first + stride, rows.count)), {.first = first});
    reading.submit(
        [=] { return Block{.source = source, .fragments = cut_into_fragments(table, *shared)}; });
  }
}

Source episode_source(std::string format, const EpisodeColumns& names) {
  return {.format = std::move(format),
          .has_rewards = !names.rewards.empty(),
          .observation_column = names.observations,
          .action_column = names.actions};
}

EpisodeFragment episode_of(const Table& table, const EpisodeColumns& names,
                           bool has_final_observation) {
  Arrays observation = with_root(table.column(names.observations), kObservation);
  const int64_t steps = row_count(observation) - (has_final_observation ? 1 : 0);
  if (steps < 1) table.origin.blame(0, names.observations, "the episode has no steps");
  return {.observation = std::move(observation),
          .action = with_root(table.column(names.actions, steps), kAction),
          .rewards = names.rewards.empty() ? std::vector<double>(steps)
                                           : table.numbers(names.rewards, steps),
          .origin = table.origin};
}

EpisodeFragment whole_episode(const Table& table, bool padded, bool has_final_observation) {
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
  if (!has_final_observation) fragment.observation = slice_rows(fragment.observation, 0, steps);
  return fragment;
}

}  // namespace reverie::data
