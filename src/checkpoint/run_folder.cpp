#include "checkpoint/run_folder.h"

#include <fcntl.h>
#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/errors.h"
#include "checkpoint/manager.h"
#include "checkpoint/trust.h"
#include "config/config_io.h"
#include "report/metrics_log.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestConfig = 16 << 20;

/// Returns a config file's settings as Reverie would write them, or "" if the file is invalid.
std::string meaning_of(const Path& file) try {
  return config_to_yaml(stored_config(file));
} catch (const InputError&) {
  return "";
}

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

/// Returns whether `train` started in this folder, but logged and saved nothing.
bool is_failed_start(const Path& folder) {
  const std::optional<Record> record = read_record(folder);
  return record && !record->has_saved && CheckpointManager(folder).newest() == nullptr &&
         read_metrics(folder / kMetricsFile).empty();
}

void check_is_free(const Path& folder) {
  if (is_failed_start(folder)) return;
  if (holds_run(folder)) {
    throw InputError("{} already holds a run; choose another --out, or use `reverie resume`",
                     folder.string());
  }
  for (const std::string_view name :
       {kConfigFile, kMetricsFile, kCheckpointsFolder, kReplayFolder}) {
    if (!is_taken(folder / name) || (exists(folder / name) && is_empty(folder / name))) continue;
    throw InputError("{} already contains {}, which a run would overwrite; choose another --out",
                     folder.string(), name);
  }
}

}  // namespace

Path prepare_folder(const std::optional<Path>& path, const Config& config) try {
  if (!path) return new_folder(config.env.empty() ? config.algorithm : config.env);
  check_is_free(*path);
  fs::create_directories(*path);
  return *path;
} catch (const fs::filesystem_error& error) {
  throw InputError("cannot make the run folder '{}': {}", path.value_or("runs").string(),
                   error.code().message());
}

// Takes two locks. The lock on the folder survives the deletion of its contents, and the lock on a
// file is visible to other hosts. The file is empty, since SMB lets no one else read a locked file.
RunFolder::RunFolder(const Path& path) try
    : folder_(path), lock_(pinned() / ".reverie.lock", O_RDWR | O_CREAT | O_NOFOLLOW) {
  if (folder_.try_lock() && lock_.try_lock()) return;
  throw InputError(
      "{} already holds a run, and another process is training there, or a Trainer has not been "
      "closed",
      path.string());
} catch (const std::system_error& error) {
  throw InputError("{}", error.what());
}

RunFolder RunFolder::create(const std::optional<Path>& path, const Task& task) {
  const Config& config = task.config;
  RunFolder folder(prepare_folder(path, config));
  check_is_free(folder.pinned());  // Another run may have used the folder before we locked it.
  folder.record_ = {.origin = {.run_id = unique_token()}};
  write_record(folder.pinned(), folder.record_);  // Written first, to identify a failed start.
  folder.describe(task);
  return folder;
}

RunFolder RunFolder::reopen(const StoredRun& seen) {
  RunFolder folder(seen.folder);
  const StoredRun now(folder.pinned());
  if (now.record.origin.run_id != seen.record.origin.run_id ||
      config_to_json(now.config) != config_to_json(seen.config))
    throw InputError("another process has just changed the run in {}", seen.folder.string());
  folder.record_ = now.record;
  if (folder.run_id().empty()) folder.record_.origin.run_id = unique_token();
  return folder;
}

bool RunFolder::is_there() const {
  return is_taken(pinned() / kRecordFile) || is_taken(pinned() / kConfigFile);
}

void RunFolder::check_is_there() const {
  if (!is_there()) throw std::runtime_error("the run's folder has been deleted or emptied");
}

// The order of the writes lets the config's paths be resolved after a crash at any point.
void RunFolder::describe(const Task& task) {
  trust(run_id(), task.config);
  write_config(task.config);
  // A copied project keeps its old origin, so that its own files are found once the originals are
  // gone.
  if (!is_copied_along(task.config, origin(), pinned()))
    record_.origin.folder = fs::canonical(pinned());
  record_.found = task.found;
  write_record(pinned(), record_);
}

void RunFolder::note_checkpoint() {
  if (std::exchange(record_.has_saved, true)) return;
  check_is_there();  // Otherwise the record would make an emptied folder look like a run.
  write_record(pinned(), record_);
}

/// Writes config.yaml, unless the existing file has the same settings. If that file has the user's
/// own comments or formatting, it is first copied to config.earlier.yaml.
void RunFolder::write_config(const Config& config) const {
  const Path file = pinned() / kConfigFile;
  const std::string text = config_to_yaml(config);
  if (is_taken(file)) {
    const std::string old = read_file(file, kLargestConfig);
    const std::string meant = meaning_of(file);
    if (meant == text) return;
    if (!old.empty() && old != meant) write_file(free_name(pinned() / "config.earlier.yaml"), old);
  }
  write_file(file, text);
}

}  // namespace reverie
