#pragma once

#include "deploy/blueprint.h"
#include "run/checkpoint.h"

namespace reverie {

/// A trained agent's policy. An environment is opened only if `env` names one, whose units the
/// actions then have, or if the checkpoint does not say how its own has its values.
deploy::Blueprint blueprint_of(const Checkpoint& checkpoint, const EnvChoice& env, Mode mode);

/// Throws InputError, naming the argument, unless a policy can be written there.
void check_policy_file(std::string_view argument, const Path& file);

}  // namespace reverie
