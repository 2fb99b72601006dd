#pragma once

#include "base/files.h"
#include "env/pool.h"

namespace reverie {

struct ImportOptions {
  EnvChoice env;
  std::vector<std::string> assignments;  // key=value; overrides the checkpoint's settings.
  std::optional<Path> out;
};

/// Makes a run folder from an algorithm, learner or module checkpoint of RLlib's DreamerV3. Pickles
/// are parsed, never executed. If the import is impossible, throws InputError and writes nothing.
Path import_rllib(const Path& checkpoint, const ImportOptions& options);

/// Converts the weights of RLlib's DreamerV3 module to our names and layouts. Throws InputError if
/// a required weight is missing.
Arrays translate_rllib_weights(const Arrays& theirs);

}  // namespace reverie
