#include "run/run_folder.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "core/config_io.h"
#include "core/errors.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kConfig = "config.yaml";

Path new_folder(const std::string& env) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::string label = env.substr(env.rfind(':') + 1);
  std::erase_if(label, [](char c) { return c == '<' || c == '>'; });
  std::ranges::replace(label, '/', '-');
  const std::string name = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", label, local);
  Path path = name;
  for (int copy = 2; !fs::create_directories(path); ++copy) path = fmt::format("{}-{}", name, copy);
  return path;
}

Path prepare(const std::optional<Path>& path, const std::string& env) {
  try {
    if (!path) return fs::absolute(new_folder(env));
    for (const std::string_view part :
         std::array<std::string_view, 4>{kConfig, "metrics.jsonl", "checkpoints", "replay"}) {
      if (!fs::exists(fs::symlink_status(*path / part))) continue;
      throw InputError(
          "{} already holds a run (it has {}); choose another --out, or use `reverie resume`",
          path->string(), part);
    }
    fs::create_directories(*path);
    return fs::absolute(*path).lexically_normal();
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot make the run folder '{}': {}", path.value_or("runs").string(),
                     error.code().message());
  }
}

}  // namespace

// Only one of several runs that start at once can create the file.
RunFolder::RunFolder(Path path, bool is_new) try
    : path_(std::move(path)), metrics_(metrics_file(path_), is_new) {
} catch (const std::system_error& error) {
  throw InputError("{}{}", error.what(), is_new ? "; choose another --out" : "");
}

RunFolder RunFolder::create(const std::optional<Path>& path, const Config& config) {
  RunFolder folder(prepare(path, config.env.empty() ? config.algorithm : config.env),
                   /*is_new=*/true);
  folder.write_config(config);
  return folder;
}

RunFolder RunFolder::reopen(const Path& path) {
  return {fs::absolute(config_file(path)).lexically_normal().parent_path(), /*is_new=*/false};
}

void RunFolder::write_config(const Config& config) const {
  write_file(path_ / kConfig, config_to_yaml(config));
}

Path RunFolder::config_file(const Path& run) {
  if (fs::is_regular_file(run / kConfig)) return run / kConfig;
  throw InputError("'{}' is not a run folder: it has no {}", run.string(), kConfig);
}

}  // namespace reverie
