#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "config/config.h"

namespace reverie::data {

/// The path itself if it exists, or else what it matches as a pattern.
std::vector<Path> matches_of(const std::string& pattern);

/// A path as the user typed it, made absolute. It may start with local://, or be the id of a data
/// set in Minari's folder. Throws InputError for any other kind of address.
std::string absolute_source(const std::string& typed);
/// The same for all of `data.path`.
void anchor_paths(DataConfig& config);

struct Sources {
  std::vector<Path> paths;  // Files, and folders that are one data set, in the order to read them.
  std::vector<Path> skipped;  // Notes, pictures and programs that lay in a folder.
};

/// Expands folders and patterns. Throws InputError for one that gives no data.
Sources find_sources(const std::vector<std::string>& typed);

}  // namespace reverie::data
