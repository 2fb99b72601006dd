#pragma once

#include "env/pool.h"

/// Environments in C++, which are played in this process, one after another.
namespace reverie {

std::unique_ptr<EnvPool> open_built_in(const Config& config, int64_t size);

/// A user's environment, whose spaces and values are checked.
EnvChoice given_env(EnvMaker make);

}  // namespace reverie
