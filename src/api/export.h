#pragma once

#include "deploy/policy_file.h"
#include "train/loaded_agent.h"

namespace reverie {

/// A trained agent's policy, by default in the mode that it was evaluated in. An environment is
/// opened only if `env` names one, whose units the actions then have.
deploy::PolicySpec policy_spec_of(const Checkpoint& checkpoint, const EnvChoice& env,
                                  std::optional<Mode> mode);

/// Throws InputError, naming the argument, unless a policy can be written there.
void check_policy_file(std::string_view argument, const Path& file);

}  // namespace reverie
