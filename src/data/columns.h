#pragma once

#include <optional>

#include "base/errors.h"
#include "data/fragment.h"

namespace reverie::data {

/// Which of a table's columns play which part.
struct Columns {
  /// For each key of a space, the columns that are joined into it. A lone part has the key "".
  using Parts = std::map<std::string, std::vector<std::string>>;

  /// Takes the choices of `data.columns`, and else the usual names, in any letter case. Throws
  /// InputError if a column that is needed or chosen is missing, or if a name leaves a doubt.
  Columns(const std::vector<std::string>& names, const DataConfig& config);

  std::vector<std::string> used() const;

  Parts observation;
  Parts next_observation;
  Parts action;
  std::optional<std::string> reward, terminated, truncated, done, first, step, episode;
  std::vector<std::string> players;  // The environment and the agent that a row is from.
  std::vector<std::string> unused;
  bool is_step_chosen = false;
  bool has_rllibs_names = false;
  bool is_rllibs = false;  // It also has columns that only RLlib writes.
};

/// Columns throws this one unless the names are a header at all.
struct NoHeader : InputError {
  using InputError::InputError;
};

/// For formats that are not tables: throws InputError if `data.columns` is set.
void refuse_column_map(const DataConfig& config);

/// For whole episodes whose only flag is a `done`: the same, but it takes what `data.columns` says
/// that flag is.
Done meaning_of_done(const DataConfig& config);

/// Runs `work`, and names the column in any InputError from it.
decltype(auto) in_column(const std::string& name, const auto& work) {
  return within(fmt::format("column '{}'", excerpt(name)), work);
}

/// "x, y, z", cut short if there are many.
std::string listing(const std::vector<std::string>& names);
std::vector<std::string> names_in(const Columns::Parts& parts);

}  // namespace reverie::data
