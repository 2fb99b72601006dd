#pragma once

#include "checkpoint/origin.h"
#include "checkpoint/task.h"

namespace reverie {

// The names in a run's folder, beside checkpoints/.
constexpr std::string_view kRecordFile = "reverie.json";
constexpr std::string_view kConfigFile = "config.yaml";
constexpr std::string_view kMetricsFile = "metrics.jsonl";
constexpr std::string_view kReplayFolder = "replay";

/// What marks a folder as a run's. Release 0.1 wrote none, and a copy may lack it.
struct Record {
  Origin origin;
  Fingerprint found;
  bool has_saved = false;  // A checkpoint to resume from, ever.
};

void write_record(const Path& run, const Record& record);
/// Nothing if the folder has none. Throws InputError if it is damaged.
std::optional<Record> read_record(const Path& run);
/// Or "".
std::string recorded_id(const Path& run);

/// What a run's folder says of the run.
struct StoredRun {
  /// Throws InputError unless Reverie has written a run there.
  explicit StoredRun(Path run);

  Path folder;
  Record record;
  Config config;  // As it was stored.
};

/// Whether that would find one, however damaged.
bool holds_run(const Path& folder);

}  // namespace reverie
