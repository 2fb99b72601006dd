#pragma once

#include "report/comparison.h"
#include "train/loaded_agent.h"

namespace reverie {

struct Dream {
  Arrays outputs;
  Comparison comparison;  // Covers only the steps up to the end of the real episode.
};

/// Imagines from one sequence of the run's replay buffer or data, preferring a sequence within a
/// single episode. If the run has neither, the agent first collects steps in `env`, or in the run's
/// own environment if that is a registered id.
Dream dream(const Checkpoint& checkpoint, const DreamOptions& options, const EnvChoice& env = {});

/// Imagines from every sequence of the batch.
Arrays dream(const Checkpoint& checkpoint, const Batch& batch, const DreamOptions& options);

/// Throws InputError, naming the argument, unless `name` is actor, replayed or random.
DreamActions dream_actions_named(const std::string& argument, const std::string& name);

/// Throws InputError unless `write_dream` knows the file's extension.
void check_dream_file(const Path& file);
void write_dream(const Path& file, const Dream& dream);

}  // namespace reverie
