#pragma once

#include "base/json.h"
#include "config/config.h"

namespace reverie {

/// Facts that identify a run's environment and data, beyond the settings. Runs from release 0.1
/// have none, so any member may be unknown.
struct Fingerprint {
  std::string env;  // These three are as in EnvDescription.
  std::optional<int64_t> time_limit;
  std::optional<int64_t> code;
  std::optional<int64_t> data;  // A Dataset's checksum.
  int64_t changes = 0;          // How many changes of task the run has been resumed through.
};

void to_json(Json& json, const Fingerprint& fingerprint);
void from_json(const Json& json, Fingerprint& fingerprint);

/// The environment and data that a run trains and is evaluated on.
struct Task {
  const Config& config;
  const Fingerprint& found;
};

/// Returns a message on how `now` differs from `trained`, or nullopt if they are the same task.
std::optional<std::string> task_change(const Task& trained, const Task& now);

/// Returns whether evaluation scores on the two tasks can be compared.
bool is_same_measure(const Task& a, const Task& b);

}  // namespace reverie
