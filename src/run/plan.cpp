#include "run/plan.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/machine.h"
#include "dreamer/cost.h"
#include "env/env.h"
#include "nn/compute.h"
#include "replay/stream.h"
#include "report/units.h"

namespace reverie {
namespace {

constexpr double kProgramBytes = 160e6;
// A value, its gradient and two moments, and two more copies while a checkpoint is written.
constexpr double kBytesPerParameter = 8 * sizeof(float);
// Of a whole update's rate to a large product's.
constexpr double kEfficiency = 0.6;

Config with_solved_return(Config config) {
  if (std::exchange(config.stop.when_solved, false)) {
    config.stop.eval_return = make_env(config.env, config.env_config)->solved_return();
  }
  return config;
}

}  // namespace

Plan::Plan(const Config& given)
    : Plan(with_solved_return(given), make_env(given.env, given.env_config)->spaces()) {}

Plan::Plan(Config given, Spaces given_spaces)
    : config(std::move(given)),
      spaces(std::move(given_spaces)),
      parameters(dreamer::count_parameters(spaces, config)) {
  config.threads = config.threads.value_or(usable_cores());
  training_bytes = kProgramBytes + kBytesPerParameter * static_cast<double>(parameters.total()) +
                   dreamer::estimate_update(spaces, config).bytes;
  const int64_t steps =
      std::min(config.replay_capacity, config.stop.env_steps.value_or(config.replay_capacity));
  replay_bytes = static_cast<double>(steps) * static_cast<double>(Stream::slot_bytes(spaces));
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

std::string Plan::summary() const {
  const ModelSize size = config.sizes();
  const int64_t threads = config.threads.value_or(1);
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<13}{}\n", label, value);
  };
  if (!config.env.empty()) line("environment", config.env);
  line("observation", describe(spaces.observation));
  line("action", describe(spaces.action));
  line("model",
       fmt::format("{}: GRU {}, MLP {}x{}, latent {}x{}", config.model_size, size.recurrent_units,
                   size.layers, size.dense_units, size.categoricals, size.classes));
  line("parameters",
       fmt::format("{} (world model {}, actor {}, critic {})", format_count(parameters.total()),
                   format_count(parameters.world_model), format_count(parameters.actor),
                   format_count(parameters.critic)));
  line("memory", fmt::format("about {}, and up to {} of replay", format_bytes(training_bytes),
                             format_bytes(replay_bytes)));
  line("device", fmt::format("cpu, {} thread{}, {} kernels", threads, threads == 1 ? "" : "s",
                             config.kernels));
  return text;
}

std::string Plan::pace_warning() const {
  constexpr int64_t kTypicalSteps = 100'000;
  const int64_t steps = std::max(kTypicalSteps, config.stop.env_steps.value_or(0));
  const double updates = static_cast<double>(steps) * config.training_ratio /
                         static_cast<double>(config.batch_slots());
  const double hours = updates * dreamer::estimate_update(spaces, config).operations /
                       (kEfficiency * nn::measure_product_rate()) / 3600;
  if (hours < 1) return "";
  return fmt::format(
      "At these settings {} steps take about {:.1f} hours on this CPU.\n"
      "`--preset quick` learns small tasks in minutes.\n",
      format_count(steps), hours);
}

}  // namespace reverie
