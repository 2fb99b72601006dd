#pragma once

#include "base/json.h"
#include "config/config.h"

namespace reverie {

/// What a run has found its environment and its data to be, which no setting says. Release 0.1
/// stored none, so any part may be unknown.
struct Fingerprint {
  std::string env;  // These three are as in EnvDescription.
  std::optional<int64_t> time_limit;
  std::optional<int64_t> code;
  std::optional<int64_t> data;  // A Dataset's checksum.
  int64_t changes = 0;          // To its task, that the run has gone on through.
};

void to_json(Json& json, const Fingerprint& fingerprint);
void from_json(const Json& json, Fingerprint& fingerprint);

/// The world that a run learns from, and is judged in.
struct Task {
  const Config& config;
  const Fingerprint& found;
};

/// How `now` differs from the task that was `trained` on, in a user's words; nothing if it does
/// not.
std::optional<std::string> task_change(const Task& trained, const Task& now);

/// Whether the scores of their evaluations can be compared.
bool is_same_measure(const Task& a, const Task& b);

}  // namespace reverie
