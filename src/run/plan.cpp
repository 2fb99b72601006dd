#include "run/plan.h"

#include <algorithm>
#include <utility>

#include "cloning/cloning.h"
#include "core/errors.h"
#include "core/machine.h"
#include "dreamer/cost.h"
#include "dreamer/dreamer.h"
#include "nn/compute.h"
#include "replay/stream.h"
#include "report/units.h"

namespace reverie {
namespace {

constexpr double kProgramBytes = 160e6;
// A value, its gradient and two moments, and two copies of the moments while a checkpoint is
// written.
constexpr double kBytesPerParameter = (4 + 2 * 2) * sizeof(float);

}  // namespace

Plan::Plan(Config given, EnvDescription env, double data_memory)
    : config(std::move(given)),
      spaces(std::move(env.spaces)),
      readings(std::move(env.readings)),
      stop(config.stop),
      parameters((config.clones() ? cloning::count_parameters : dreamer::count_parameters)(spaces,
                                                                                           config)),
      data_bytes(data_memory) {
  if (stop.when_solved) stop.eval_return = env.solved_return;
  config.threads = config.threads.value_or(usable_cores());
  const double agents = config.evaluation_parallel ? 2 : 1;
  training_bytes = kProgramBytes +
                   agents * kBytesPerParameter * static_cast<double>(parameters.total()) +
                   (config.clones() ? cloning::update_bytes(spaces, config)
                                    : dreamer::estimate_update(spaces, config).bytes);
  if (config.is_offline()) return;
  const int64_t steps =
      std::min(config.replay_capacity, config.stop.env_steps.value_or(config.replay_capacity));
  replay_bytes = static_cast<double>(steps) * static_cast<double>(Stream::slot_bytes(spaces)) +
                 static_cast<double>(config.num_envs * Tape::kBlockBytes);
}

void Plan::check_memory() const {
  if (training_bytes <= memory_bytes()) return;
  throw InputError("training needs about {}, but this machine has {}; lower {}",
                   format_bytes(training_bytes), format_bytes(memory_bytes()),
                   config.clones() ? "train_batch_size_per_learner or fcnet_hiddens"
                                   : "model_size, batch_size_B, batch_length_T or horizon_H");
}

std::unique_ptr<Agent> Plan::make_agent() const {
  nn::set_threads(config.threads.value_or(1));
  return (config.clones() ? cloning::make_agent : dreamer::make_agent)(spaces, config);
}

}  // namespace reverie
