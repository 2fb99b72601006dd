#pragma once

#include "api/trainer.h"

namespace reverie {

/// The entry points of the shared module that contains all the code that needs libtorch. The
/// command and the library load it at run time. A missing or incompatible libtorch therefore gives
/// an error message, and Policy works without libtorch.
struct Engine {
  std::string (*loaded_libtorch)();
  int (*run_command_line)(int argc, char** argv);
  /// Opens a run. If `make_env` is not empty, it supplies the environments.
  std::unique_ptr<TrainerImpl> (*open_training)(TrainingRequest request, EnvMaker make_env);
};

/// Returns the engine, loading it on first use. Throws std::runtime_error if that fails.
const Engine& engine();

}  // namespace reverie
