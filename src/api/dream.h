#pragma once

#include "report/comparison.h"
#include "train/loaded_agent.h"

namespace reverie {

struct Dream {
  Arrays outputs;
  Comparison comparison;  // As far as the real episode went.
};

/// Dreams from one row of the run's replay or its data, and prefers one that lies inside one
/// episode. Without either, the agent plays first: in `env`, or the run's own if that is an id.
Dream dream(const Checkpoint& checkpoint, const DreamOptions& options, const EnvChoice& env = {});

/// Dreams from every row of the batch.
Arrays dream(const Checkpoint& checkpoint, const Batch& batch, const DreamOptions& options);

/// Throws InputError, naming the argument, unless `name` is actor, replayed or random.
DreamActions dream_actions_named(const std::string& argument, const std::string& name);

/// Throws InputError unless `write_dream` knows the file's extension.
void check_dream_file(const Path& file);
void write_dream(const Path& file, const Dream& dream);

}  // namespace reverie
