#pragma once

#include "api/trainer.h"

namespace reverie {

/// The module that holds all that needs libtorch. The command and the library load it themselves,
/// so a libtorch that is missing or unfit gives a message, and a Policy needs none.
struct Engine {
  std::string (*loaded_libtorch)();
  int (*run_command_line)(int argc, char** argv);
  /// Plays `make_env`'s environments, unless that is empty.
  std::unique_ptr<TrainerImpl> (*open_training)(TrainingRequest request, EnvMaker make_env);
};

/// Throws std::runtime_error if it cannot be loaded.
const Engine& engine();

}  // namespace reverie
