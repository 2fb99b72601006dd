#include "run/run_folder.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <set>
#include <utility>

#include "core/config_io.h"
#include "core/errors.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kConfig = "config.yaml";
constexpr std::string_view kMetrics = "metrics.jsonl";
constexpr std::string_view kCheckpoints = "checkpoints";

Path new_folder(const std::string& env) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::string label = env.substr(env.rfind(':') + 1);
  std::ranges::replace(label, '/', '-');
  const std::string name = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", label, local);
  Path path = name;
  for (int copy = 2; !fs::create_directories(path); ++copy) path = fmt::format("{}-{}", name, copy);
  return path;
}

Path prepare(const std::optional<Path>& path, const std::string& env) {
  try {
    if (!path) return fs::absolute(new_folder(env));
    for (const std::string_view part : {kConfig, kMetrics, kCheckpoints}) {
      if (!fs::exists(fs::symlink_status(*path / part))) continue;
      throw InputError("{} already holds a run (it has {}); choose another --out", path->string(),
                       part);
    }
    fs::create_directories(*path);
    return fs::absolute(*path).lexically_normal();
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot make the run folder '{}': {}", path.value_or("runs").string(),
                     error.code().message());
  }
}

/// Only one of several runs that start at once can create the file.
MetricsLog claim(const Path& folder) {
  try {
    return MetricsLog(folder / kMetrics);
  } catch (const std::system_error& error) {
    throw InputError("{}; choose another --out", error.what());
  }
}

std::string checkpoint_name(const Plan& plan, const Counters& counters) {
  return fmt::format("step-{:09}", counters.steps(plan.config));
}

void relink(const Path& link, const std::string& target) {
  const Path partial = Path(link) += ".partial";
  fs::create_directory_symlink(target, partial);
  fs::rename(partial, link);
}

}  // namespace

RunFolder::RunFolder(const std::optional<Path>& path, const Config& config)
    : path_(prepare(path, config.env.empty() ? config.algorithm : config.env)),
      metrics_(claim(path_)) {
  write_file(path_ / kConfig, config_to_yaml(config));
}

void RunFolder::save(const Plan& plan, const Counters& counters, const Agent& agent, bool is_best) {
  const std::string name = checkpoint_name(plan, counters);
  if (name == latest_) return;  // The agent changes only after new steps.
  save_checkpoint(path_ / kCheckpoints / name, plan, counters, agent, /*with_optimizer=*/true);
  point("latest", latest_, name);
  if (is_best) point("best", best_, name);
}

void RunFolder::save_evaluated(const Plan& plan, const Counters& counters, const Agent& agent) {
  const std::string name = checkpoint_name(plan, counters);
  if (name != latest_)
    save_checkpoint(path_ / kCheckpoints / name, plan, counters, agent, /*with_optimizer=*/false);
  point("best", best_, name);
}

void RunFolder::point(const std::string& link, std::string& target, const std::string& name) {
  relink(path_ / kCheckpoints / link, name);
  const std::string old = std::exchange(target, name);
  if (!old.empty() && old != latest_ && old != best_) fs::remove_all(path_ / kCheckpoints / old);
}

Path RunFolder::find_checkpoint(const Path& run, const std::string& which) {
  if (!fs::is_directory(run)) throw InputError("there is no run folder '{}'", run.string());
  const Path folder = run / kCheckpoints;
  if (is_checkpoint(folder / which)) return fs::canonical(folder / which);
  if (which != "latest" && which != "best") {
    if (is_checkpoint(which)) return which;
    throw InputError("--checkpoint: got '{}'; expected latest, best or a checkpoint's folder",
                     which);
  }
  if (is_checkpoint(run)) return run;

  // A copy may have lost its links. Of the two checkpoints that are kept, the older is the best.
  std::set<Path> kept;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    const Path& path = entry.path();
    if (path.filename().string().starts_with("step-") && !path.has_extension()) kept.insert(path);
  }
  if (!kept.empty()) return which == "best" ? *kept.begin() : *kept.rbegin();
  throw InputError("'{}' holds no checkpoint; give the folder that `train` wrote to", run.string());
}

}  // namespace reverie
