#pragma once

#include "checkpoint/origin.h"
#include "checkpoint/task.h"

namespace reverie {

// The names in a run folder, other than checkpoints/.
constexpr std::string_view kRecordFile = "reverie.json";
constexpr std::string_view kConfigFile = "config.yaml";
constexpr std::string_view kMetricsFile = "metrics.jsonl";
constexpr std::string_view kReplayFolder = "replay";

/// The contents of reverie.json, which marks a folder as a run. Runs from release 0.1 have no such
/// file, and a copied run may lack it.
struct Record {
  Origin origin;
  Fingerprint found;
  bool has_saved = false;  // Whether the run has ever saved a resumable checkpoint.
};

void write_record(const Path& run, const Record& record);
/// Returns the folder's record, or nullopt if it has none. Throws InputError if it is damaged.
std::optional<Record> read_record(const Path& run);
/// Returns the run id in the folder's record, or "".
std::string recorded_id(const Path& run);

/// The record and config that are stored in a run folder.
struct StoredRun {
  /// Throws InputError unless Reverie has written a run there.
  explicit StoredRun(Path run);

  Path folder;
  Record record;
  Config config;  // As it was stored.
};

/// Returns whether Reverie has written a run in the folder, even a damaged one.
bool holds_run(const Path& folder);

}  // namespace reverie
