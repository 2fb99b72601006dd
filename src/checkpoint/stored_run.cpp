#include "checkpoint/stored_run.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "checkpoint/manager.h"
#include "config/config_io.h"
#include "report/metrics_log.h"

namespace reverie {
namespace {

constexpr int64_t kRecordVersion = 1;
constexpr size_t kLargestRecord = 1 << 20;

/// These two check a file's contents, since users also have files with these names.
bool has_our_config(const Path& run) {
  std::ifstream file(run / kConfigFile);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("format_version:")) return true;
  }
  return false;
}

bool has_our_metrics(const Path& run) {
  const Path file = run / kMetricsFile;
  return is_regular_file(file) && (is_empty(file) || !read_metrics(file).empty());
}

}  // namespace

void write_record(const Path& run, const Record& record) {
  const Json json = {{"format_version", kRecordVersion},
                     {"origin", record.origin},
                     {"fingerprint", record.found},
                     {"has_saved", record.has_saved}};
  write_file(run / kRecordFile, json.dump(2) + "\n");
}

std::optional<Record> read_record(const Path& run) {
  const Path file = run / kRecordFile;
  if (!is_taken(file)) return std::nullopt;
  try {
    const Json json = Json::parse(read_file(file, kLargestRecord));
    check_format_version(file, json.at("format_version"), kRecordVersion);
    return Record{.origin = json.at("origin"),
                  .found = json.at("fingerprint"),
                  .has_saved = json.at("has_saved")};
  } catch (const Json::exception&) {
    throw InputError("{} is damaged, or is not Reverie's; move it out of the folder",
                     file.string());
  }
}

std::string recorded_id(const Path& run) {
  return read_record(run).value_or(Record()).origin.run_id;
}

bool holds_run(const Path& folder) {
  if (read_record(folder)) return true;
  const CheckpointManager checkpoints(folder);
  const bool has_checkpoint = checkpoints.resumes() || checkpoints.newest() != nullptr;
  if (!is_taken(folder / kConfigFile)) return has_checkpoint;
  return has_our_config(folder) && (has_checkpoint || has_our_metrics(folder));
}

StoredRun::StoredRun(Path run) : folder(std::move(run)) {
  if (!holds_run(folder)) {
    throw InputError("'{}' is not a run folder: {}", folder.string(),
                     is_checkpoint(folder) ? "it is a checkpoint, which init_from can start from"
                                           : "`reverie train` has not written to it");
  }
  const std::optional<Record> recorded = read_record(folder);
  const CheckpointManager checkpoints(folder, recorded.value_or(Record()).origin.run_id);
  const Manifest* const newest = checkpoints.newest();
  if (recorded) {
    record = *recorded;
  } else if (newest != nullptr) {
    record = {.origin = {.run_id = newest->origin.run_id,
                         .folder = newest->origin.folder.parent_path().parent_path()},
              .found = newest->found,
              .has_saved = true};
  } else {  // Its checkpoints may only have been left behind.
    record.has_saved = !read_metrics(folder / kMetricsFile).empty();
  }
  record.has_saved |= checkpoints.resumes();
  const Path file = folder / kConfigFile;
  config = is_taken(file) || newest == nullptr ? stored_config(file) : newest->config;
}

}  // namespace reverie
