#include "data/sources.h"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/errors.h"
#include "base/text.h"
#include "data/formats/formats.h"

namespace reverie::data {
namespace {

namespace fs = std::filesystem;

Path minari_root() {
  if (const char* const root = std::getenv("MINARI_DATASETS_PATH")) return root;
  const char* const home = std::getenv("HOME");
  return Path(home == nullptr ? "/" : home) / ".minari/datasets";
}

/// Returns whether a path is a marker or checksum file that a writer left beside the data, or
/// Reverie's own unfinished output.
bool is_bookkeeping(const Path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') ||
         (name.starts_with('_') && !path.has_extension() && !is_directory(path)) ||
         starts_with_any(
             name, {"_temporary", "_delta_log", "_spark_metadata", "__pycache__", "__MACOSX"}) ||
         name.starts_with("~$") || name == "namespace_metadata.json" ||
         name == "dataset_dict.json" ||
         ((name == "state.json" || name == "dataset_info.json") &&
          exists(path.parent_path() / "dataset_info.json"));
}

/// Returns whether a file is documentation, media or code, and may be skipped. Every other file in
/// a folder is either read or reported as an error.
bool is_note(const Path& path) {
  static const std::set<std::string> extensions = {
      ".md",  ".rst", ".pdf", ".html",  ".png",  ".jpg", ".jpeg", ".gif", ".svg",
      ".mp4", ".py",  ".sh",  ".ipynb", ".yaml", ".yml", ".toml", ".ini", ".crc"};
  return extensions.contains(lowercase(path.extension().string())) ||
         (!looks_like_data(path) &&
          starts_with_any(lowercase(path.filename().string()), {"readme", "licen", "notes"}));
}

class Search {
 public:
  /// Adds a file or a folder. A file that the user `named` directly is read, whatever it looks
  /// like.
  void add(const Path& path, bool named) {
    // Symbolic links may form cycles, and patterns may overlap.
    if (!seen_.insert(fs::canonical(path)).second) return;
    if (fs::is_directory(path) && !looks_like_data(path)) return add_folder(path);
    if (!fs::is_directory(path) && !fs::is_regular_file(path)) {
      throw InputError("{} is not a file or a folder", path.string());
    }
    if (const Path whole = path.parent_path().parent_path();
        fs::exists(path.parent_path() / "metadata.json") && fs::exists(whole / "metadata.json") &&
        is_minari(whole)) {
      throw InputError("{} is one part of a Minari data set; give {}", path.string(),
                       whole.string());
    }
    (named || is_directory(path) || !is_note(path) ? sources_.paths : sources_.skipped)
        .push_back(path);
  }

  const Sources& sources() const { return sources_; }

 private:
  void add_folder(const Path& folder) {
    std::vector<Path> entries(fs::directory_iterator(folder), {});
    std::erase_if(entries, is_bookkeeping);
    std::ranges::sort(entries, natural_less);
    for (const Path& entry : entries) add(entry, /*named=*/false);
  }

  Sources sources_;
  std::set<Path> seen_;
};

}  // namespace

std::vector<Path> matches_of(const std::string& pattern) {
  std::error_code unreadable;
  if (fs::exists(pattern, unreadable)) return {pattern};
  glob_t found{};
  std::vector<Path> paths;
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  std::ranges::sort(paths, natural_less);
  return paths;
}

std::string absolute_source(const std::string& typed) {
  std::string path = typed;
  for (const std::string_view scheme : {"local://", "file://"}) {
    if (path.starts_with(scheme)) path.erase(0, scheme.size());
  }
  if (path.empty() || path.find("://") != std::string::npos) {
    throw InputError("'{}' is not a path on this machine; download the data first", excerpt(typed));
  }
  std::error_code unreadable;
  if (!fs::exists(path, unreadable) && fs::exists(minari_root() / path / "data", unreadable)) {
    path = minari_root() / path;
  }
  return fs::absolute(path);
}

void anchor_paths(DataConfig& config) {
  for (std::string& path : config.paths) path = absolute_source(path);
}

Sources find_sources(const std::vector<std::string>& typed) try {
  Search search;
  for (const std::string& name : typed) {
    const std::string pattern = absolute_source(name);
    const std::vector<Path> matches = matches_of(pattern);
    if (matches.empty()) throw InputError("there is no data at {}", pattern);
    for (const Path& path : matches) search.add(path, /*named=*/true);
    if (search.sources().paths.empty()) throw InputError("{} holds no data files", pattern);
  }
  return search.sources();
} catch (const fs::filesystem_error& error) {
  throw InputError("cannot read {}: {}", error.path1().string(), error.code().message());
}

}  // namespace reverie::data
