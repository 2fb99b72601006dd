#pragma once

#include <optional>

#include "config/config.h"

namespace reverie::data {

/// Which of a table's columns play which part.
struct Columns {
  /// For each key of a space, the columns that are joined into it. A lone part has the key "".
  using Parts = std::map<std::string, std::vector<std::string>>;

  /// Takes the choices of `data.columns`, and else the usual names, in any letter case. Throws
  /// InputError if a column that is needed or chosen is missing.
  Columns(const std::vector<std::string>& names, const DataConfig& config);

  std::vector<std::string> used() const;

  Parts observation;
  Parts next_observation;
  Parts action;
  std::optional<std::string> reward, terminated, truncated, done, episode, agent;
  bool are_rllibs = false;
};

/// For formats that are not tables: throws InputError if `data.columns` is set.
void refuse_column_map(const DataConfig& config);

/// "x, y, z"
std::string column_names(const Columns::Parts& parts);

}  // namespace reverie::data
