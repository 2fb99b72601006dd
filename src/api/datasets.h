#pragma once

#include "data/raw_dataset.h"
#include "spaces/fields.h"
#include "train/loaded_agent.h"

/// Looking at data sets, and making them.
namespace reverie {

struct DataReport {
  data::DataStats stats;
  int64_t files = 0;
  int64_t steps = 0;
  int64_t episodes = 0;
  int64_t shortest = 0;  // Of the episodes, in steps.
  int64_t longest = 0;
  int64_t terminations = 0;
  int64_t truncations = 0;
  std::optional<double> mean_return;
  bool normalized = false;
  std::vector<std::string> warnings;
};

/// Reads all of `config.data`, and checks it against `config.env` if there is one.
DataReport inspect_data(const Config& config);

/// A data set's episodes, one at a time. Actions stay as they were stored, unless there is a
/// `config.env` to put them in the units of.
struct DataReader {
  /// What does not fit in memory goes near `scratch`. Throws InputError, and Cancelled.
  DataReader(Config settings, const Path& scratch, const std::function<bool()>& cancelled);

  data::EpisodeFragment read(const data::Episode& episode) const;

  /// As `convert_data` does.
  DataReport save(const Path& out, const std::function<bool()>& cancelled) const;

  Config config;
  data::RawDataset raw;
  GymSpaces layouts;
  ActionConversion convert;
  std::vector<std::string> warnings;
};

// These two write a new data set as data::Output does, and report on it as read back. They throw
// Cancelled, and leave nothing behind, once `cancelled` turns true.

DataReport convert_data(const Config& config, const Path& out,
                        const std::function<bool()>& cancelled);

struct RecordOptions {
  Path out;
  std::optional<Mode> mode;  // In place of the one that the run is evaluated in.
  int64_t episodes = 10;
  uint64_t seed = 0;
  std::function<bool()> cancelled;
};

DataReport record_data(const Checkpoint& checkpoint, const RecordOptions& options);

}  // namespace reverie
