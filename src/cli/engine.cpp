#include "loader/engine.h"

#include "cli/commands.h"
#include "env/pool.h"
#include "nn/runtime/compute.h"

extern "C" REVERIE_API const reverie::Engine reverie_engine = {
    .loaded_libtorch = reverie::nn::loaded_libtorch,
    .run_command_line = reverie::cli::run_command_line,
    .open_training = [](reverie::TrainingRequest request, reverie::EnvMaker make_env) {
      if (make_env) request.env = reverie::given_env(std::move(make_env));
      return reverie::open_training(request);
    }};
