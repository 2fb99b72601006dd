#pragma once

#include "deploy/policy_file.h"
#include "train/loaded_agent.h"

namespace reverie {

/// Returns a trained agent's policy, by default in the mode of its evaluations. If `env` names an
/// environment, that environment is opened and the actions have its units.
deploy::PolicySpec policy_spec_of(const Checkpoint& checkpoint, const EnvChoice& env,
                                  std::optional<Mode> mode);

/// Throws InputError, naming the argument, unless a policy can be written to `file`.
void check_policy_file(std::string_view argument, const Path& file);

}  // namespace reverie
