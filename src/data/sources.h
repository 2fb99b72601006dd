#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "config/config.h"

namespace reverie::data {

/// Returns the path itself if it exists, and otherwise the paths that it matches as a glob pattern.
std::vector<Path> matches_of(const std::string& pattern);

/// Returns the absolute form of a path that the user typed. The path may start with local://, or be
/// the id of a data set in Minari's folder. Throws InputError for a remote URL.
std::string absolute_source(const std::string& typed);
/// Applies `absolute_source` to every entry of `data.path`.
void anchor_paths(DataConfig& config);

struct Sources {
  std::vector<Path> paths;  // Files, and folders that are one data set, in the order to read them.
  std::vector<Path> skipped;  // Notes, images and programs that were found in a folder.
};

/// Expands folders and patterns into files. Throws InputError if an entry yields no data.
Sources find_sources(const std::vector<std::string>& typed);

}  // namespace reverie::data
