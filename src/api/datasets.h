#pragma once

#include "data/raw_dataset.h"
#include "spaces/fields.h"
#include "train/loaded_agent.h"

/// Inspecting, converting and recording data sets.
namespace reverie {

struct DataReport {
  data::DataStats stats;
  int64_t files = 0;
  int64_t steps = 0;
  int64_t episodes = 0;
  int64_t shortest = 0;  // Episode lengths, in steps.
  int64_t longest = 0;
  int64_t terminations = 0;
  int64_t truncations = 0;
  std::optional<double> mean_return;
  bool normalized = false;
  std::vector<std::string> warnings;
};

/// Reads all of `config.data`, and checks it against `config.env` if there is one.
DataReport inspect_data(const Config& config);

/// Reads a data set's episodes one at a time. Actions are converted to the units of `config.env` if
/// it is set, and otherwise stay as they were stored.
struct DataReader {
  /// Reads and checks the data. Whatever does not fit in memory goes to disk near `scratch`. Throws
  /// InputError or Cancelled.
  DataReader(Config settings, const Path& scratch, const std::function<bool()>& cancelled);

  data::EpisodeFragment read(const data::Episode& episode) const;

  /// Writes the episodes as a new data set, as `convert_data` does.
  DataReport save(const Path& out, const std::function<bool()>& cancelled) const;

  Config config;
  data::RawDataset raw;
  GymSpaces layouts;
  ActionConversion convert;
  std::vector<std::string> warnings;
};

// `convert_data` and `record_data` write a new data set through data::Output, then read it back and
// report on it. If `cancelled` returns true, they throw Cancelled and leave no files behind.

DataReport convert_data(const Config& config, const Path& out,
                        const std::function<bool()>& cancelled);

struct RecordOptions {
  Path out;
  std::optional<Mode> mode;  // Overrides the mode of the run's evaluations.
  int64_t episodes = 10;
  uint64_t seed = 0;
  std::function<bool()> cancelled;
};

DataReport record_data(const Checkpoint& checkpoint, const RecordOptions& options);

}  // namespace reverie
