#pragma once

#include <array>

#include "data/columns.h"
#include "data/fragment.h"

namespace reverie::data {

/// A block of rows from a file. Columns are decoded on demand.
struct Table {
  Origin origin;
  /// Decodes a column into the form that codecs/cell.h describes. May throw RowError.
  std::function<Arrays(const std::string& name)> decode;
  /// Returns a column as text, with "" for an empty cell. Only tables of steps need this function.
  std::function<std::vector<std::string>(const std::string& name)> labels;
  /// An optional fast path. Returns the named columns side by side if each of their cells is one
  /// finite number, and nullopt otherwise.
  std::function<std::optional<Array>(const std::vector<std::string>& names)> plain_numbers;

  /// These three read a column. They throw InputError, naming the row and the column, unless there
  /// are `rows` rows and all values are finite. `flags` also requires every value to be 0 or 1.
  Arrays column(const std::string& name, std::optional<int64_t> rows = std::nullopt) const;
  std::vector<double> numbers(const std::string& name, int64_t rows) const;
  std::vector<double> flags(const std::string& name, int64_t rows) const;
};

/// Returns a table of columns that are already decoded.
Table table_of(std::map<std::string, Arrays> columns, Origin origin);

/// Returns what the columns imply about a table that has one row per step.
Source source_of(std::string format, const Columns& columns);
/// Splits a table that has one row per step into episode fragments.
std::vector<EpisodeFragment> cut_into_fragments(const Table& table, const Columns& columns);

struct Rows {
  int64_t count;
  int64_t bytes_each;
};
/// Submits a table of steps in blocks. `read(begin, end)` returns those rows of the used columns.
void submit_steps(const std::string& format, const Columns& columns, Rows rows,
                  const ReadContext& reading,
                  const std::function<std::map<std::string, Arrays>(int64_t, int64_t)>& read);

struct EpisodeColumns {
  std::string observations = "observations";
  std::string actions = "actions";
  std::string rewards = "rewards";  // Empty if there are none.
};
/// Returns what the columns imply about a table that holds one episode.
Source episode_source(std::string format, const EpisodeColumns& names);
/// Returns the steps of a table that holds one episode, without setting any end flags.
EpisodeFragment episode_of(const Table& table, const EpisodeColumns& names,
                           bool has_final_observation);

constexpr std::array kEpisodeColumns = {"observations", "actions", "rewards", "terminations",
                                        "truncations"};
/// Reads a table that holds one episode under Minari's column names, with one more observation than
/// steps. With `padded`, the other columns have an extra last row, which is ignored. If
/// `has_final_observation` is false, the last observation is a placeholder and is dropped.
EpisodeFragment whole_episode(const Table& table, bool padded, bool has_final_observation = true);

}  // namespace reverie::data
