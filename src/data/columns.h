#pragma once

#include <optional>

#include "base/errors.h"
#include "data/fragment.h"

namespace reverie::data {

/// The role of each column in a table: observation, action, reward and so on.
struct Columns {
  /// Maps each key of a space to the columns that are joined to form it. A space with a single part
  /// has the key "".
  using Parts = std::map<std::string, std::vector<std::string>>;

  /// Assigns roles from `data.columns`, and otherwise from the usual names, ignoring case. Throws
  /// InputError if a required or chosen column is missing, or if a name is ambiguous.
  Columns(const std::vector<std::string>& names, const DataConfig& config);

  std::vector<std::string> used() const;

  Parts observation;
  Parts next_observation;
  Parts action;
  std::optional<std::string> reward, terminated, truncated, done, first, step, episode;
  std::vector<std::string> players;  // Columns that identify a row's environment and agent.
  std::vector<std::string> unused;
  bool is_step_chosen = false;
  bool has_rllibs_names = false;
  bool is_rllibs = false;  // The table also has columns that only RLlib writes.
};

/// Thrown by Columns if a required or chosen column is missing: the names may not be a header row.
struct NoHeader : InputError {
  using InputError::InputError;
};

/// Throws InputError if `data.columns` is set. Called for formats that are not tables.
void refuse_column_map(const DataConfig& config);

/// Returns what `done` means according to `data.columns`, for formats of whole episodes whose only
/// flag is `done`. Throws InputError if `data.columns` sets anything else.
Done meaning_of_done(const DataConfig& config);

/// Runs `work`, and adds the column's name to any InputError that it throws.
decltype(auto) in_column(const std::string& name, const auto& work) {
  return within(fmt::format("column '{}'", excerpt(name)), work);
}

/// Formats names as "x, y, z", shortening a long list.
std::string listing(const std::vector<std::string>& names);
std::vector<std::string> names_in(const Columns::Parts& parts);

}  // namespace reverie::data
