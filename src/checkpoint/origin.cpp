#include "checkpoint/origin.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "checkpoint/trust.h"
#include "config/env_names.h"
#include "data/sources.h"

namespace reverie {
namespace {

constexpr size_t kLargestEnvFile = 16 << 20;

/// The move of a folder from its recorded location to its current one.
struct Move {
  /// Returns where `path` would be if it had moved together with the folder.
  Path carried(const Path& path) const {
    std::error_code unreadable;
    const Path was = weakly_canonical(path.parent_path(), unreadable) / path.filename();
    return from.empty() ? path : (to / was.lexically_relative(from)).lexically_normal();
  }

  void follow(std::string& path) const {
    if (!path.starts_with('/') || !data::matches_of(path).empty()) return;
    if (!data::matches_of(carried(path)).empty()) path = carried(path);
  }

  Path from;
  Path to;
};

bool are_different_files(const Path& a, const Path& b) {
  std::error_code missing;
  return is_regular_file(a, missing) && is_regular_file(b, missing) && !equivalent(a, b) &&
         read_file(a, kLargestEnvFile) != read_file(b, kLargestEnvFile);
}

}  // namespace

void to_json(Json& json, const Origin& origin) {
  json = {{"run_id", origin.run_id}, {"folder", Json::parse(lossy_dump(origin.folder.string()))}};
}

void from_json(const Json& json, Origin& origin) {
  origin = {.run_id = json.at("run_id"), .folder = json.at("folder").get<std::string>()};
  // Used in file names.
  if (origin.run_id.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw InputError("'{}' is not the id of a run", excerpt(origin.run_id));
}

bool is_copied_along(const Config& config, const Origin& origin, const Path& folder) {
  const Move move{.from = origin.folder, .to = weakly_canonical(folder)};
  std::vector<std::string> paths = config.data.paths;
  if (const std::optional<Path> file = file_of_env(config.env)) paths.push_back(*file);
  return std::ranges::any_of(paths, [&](const std::string& path) {
    const std::vector<Path> originals = data::matches_of(path);
    const std::vector<Path> copies = data::matches_of(move.carried(path));
    std::error_code unreadable;
    return !originals.empty() && !copies.empty() &&
           !equivalent(originals[0], copies[0], unreadable);
  });
}

Config admitted(const Config& stored, const Origin& origin, const Path& folder) {
  const Move move{.from = origin.folder, .to = weakly_canonical(folder)};
  Config config = stored;
  for (std::string& path : config.data.paths) move.follow(path);
  if (config.init_from) move.follow(*config.init_from);
  if (config.python) move.follow(*config.python);
  if (const std::optional<Path> file = file_of_env(config.env)) {
    std::string found = *file;
    move.follow(found);
    config.env = env_in_file(config.env, found);
    if (are_different_files(*file, move.carried(*file))) {
      config.env_refusal = fmt::format(
          "the run was trained on {}, but is now next to a different file, {}; choose one "
          "with --env",
          file->string(), move.carried(*file).string());
    }
  }
  if (is_trusted(origin.run_id, stored, config)) return config;
  return distrusted(config, "the run refers to, and that you have not approved");
}

}  // namespace reverie
