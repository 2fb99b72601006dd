#pragma once

#include "base/files.h"
#include "env/pool.h"

namespace reverie {

struct ImportOptions {
  EnvChoice env;
  std::vector<std::string> assignments;  // key=value, over the checkpoint's own settings.
  std::optional<Path> out;
};

/// Makes a run folder from the checkpoint of RLlib's DreamerV3: an algorithm's, a learner's or a
/// module's. No pickle is executed. Throws InputError, and writes nothing, if that cannot be done.
Path import_rllib(const Path& checkpoint, const ImportOptions& options);

/// Gives the weights of RLlib's DreamerV3 module our names and layouts. Throws InputError if one
/// that every such module has is missing.
Arrays translate_rllib_weights(const Arrays& theirs);

}  // namespace reverie
