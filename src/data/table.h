#pragma once

#include <array>

#include "data/columns.h"
#include "data/fragment.h"

namespace reverie::data {

/// Some rows of a file, whose columns are decoded only when they are asked for.
struct Table {
  Origin origin;
  /// A column, as codecs/cell.h describes it. May throw RowError.
  std::function<Arrays(const std::string& name)> decode;
  /// A column as text, with "" for an empty cell. Only tables of steps need it.
  std::function<std::vector<std::string>(const std::string& name)> labels;
  /// A short cut that a format may offer: those columns side by side, if every cell of theirs is
  /// one finite number.
  std::function<std::optional<Array>(const std::vector<std::string>& names)> plain_numbers;

  /// These throw InputError, naming the row and the column, unless all values are finite and
  /// there are `rows` of them; for flags, unless all are 0 or 1.
  Arrays column(const std::string& name, std::optional<int64_t> rows = std::nullopt) const;
  std::vector<double> numbers(const std::string& name, int64_t rows) const;
  std::vector<double> flags(const std::string& name, int64_t rows) const;
};

/// Of columns that have been decoded already.
Table table_of(std::map<std::string, Arrays> columns, Origin origin);

/// For a table that has one row for each step: what its columns imply, and its rows in fragments.
Source source_of(std::string format, const Columns& columns);
std::vector<EpisodeFragment> cut_into_fragments(const Table& table, const Columns& columns);

struct Rows {
  int64_t count;
  int64_t bytes_each;
};
/// Hands such a table over in blocks. `read(begin, end)` gives the columns that are used.
void submit_steps(const std::string& format, const Columns& columns, Rows rows,
                  const ReadContext& reading,
                  const std::function<std::map<std::string, Arrays>(int64_t, int64_t)>& read);

struct EpisodeColumns {
  std::string observations = "observations";
  std::string actions = "actions";
  std::string rewards = "rewards";  // Empty if there are none.
};
/// For a table that is one episode: what its columns imply, and its steps, without any flags.
Source episode_source(std::string format, const EpisodeColumns& names);
EpisodeFragment episode_of(const Table& table, const EpisodeColumns& names,
                           bool has_final_observation);

constexpr std::array kEpisodeColumns = {"observations", "actions", "rewards", "terminations",
                                        "truncations"};
/// For a table that is one episode, with an observation more than it has steps, and those
/// names of Minari's. With `padded`, the other columns have a last row too, which means nothing.
/// The last observation may only be a stand-in.
EpisodeFragment whole_episode(const Table& table, bool padded, bool has_final_observation = true);

}  // namespace reverie::data
