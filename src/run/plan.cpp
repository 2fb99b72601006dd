#include "run/plan.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/machine.h"
#include "dreamer/cost.h"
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

Plan::Plan(Config given, EnvDescription env)
    : config(std::move(given)),
      spaces(std::move(env.spaces)),
      readings(std::move(env.readings)),
      stop(config.stop),
      parameters(dreamer::count_parameters(spaces, config)) {
  if (stop.when_solved) stop.eval_return = env.solved_return;
  config.threads = config.threads.value_or(usable_cores());
  training_bytes = kProgramBytes + kBytesPerParameter * static_cast<double>(parameters.total()) +
                   dreamer::estimate_update(spaces, config).bytes;
  const int64_t steps =
      std::min(config.replay_capacity, config.stop.env_steps.value_or(config.replay_capacity));
  const double slots =
      static_cast<double>(steps) + static_cast<double>(config.num_envs * Stream::kChunkSlots);
  replay_bytes = slots * static_cast<double>(Stream::slot_bytes(spaces));
}

void Plan::check_memory() const {
  if (training_bytes <= memory_bytes()) return;
  throw InputError(
      "training needs about {}, but this machine has {}; lower model_size, "
      "batch_size_B, batch_length_T or horizon_H",
      format_bytes(training_bytes), format_bytes(memory_bytes()));
}

std::unique_ptr<Agent> Plan::make_agent() const {
  nn::set_threads(config.threads.value_or(1));
  return dreamer::make_agent(spaces, config);
}

}  // namespace reverie
