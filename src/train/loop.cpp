#include "train/loop.h"

#include <cxxabi.h>

#include <cmath>
#include <functional>

#include "base/errors.h"
#include "base/text.h"
#include "nn/runtime/compute.h"
#include "train/evaluation.h"

namespace reverie {
namespace {

constexpr int64_t kCalibrationSlots = 4096;
constexpr int64_t kMostSkippedInARow = 50;
constexpr int64_t kUpdatesBetweenChecks = 8;  // A check waits for the GPU.

struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace

TrainingLoop::TrainingLoop(TrainingState& state, const data::Episodes* held_out, RunFolder* folder,
                           CheckpointManager& checkpoints, const TrainOptions& options)
    : state_(state),
      config_(state.plan.config),
      counters_(state.counters),
      stop_(state.plan.group, options.interrupted),
      logger_(state, folder),
      checkpointer_(state, folder, checkpoints, logger_),
      evaluator_(state, held_out, options.interrupted,
                 std::bind_front(&TrainingLoop::on_result, this)),
      progress_(options.messages, config_.is_offline() ? "updates" : "steps") {}

TrainingLoop::Stop TrainingLoop::begin(const StopConfig& limits) {
  stop_.set_limits(limits);
  return guarded([&] {
    const Stop stop = stop_.check(state_.now());
    if (stop) return checkpointer_.has_changed() ? end_iteration(/*has_iterated=*/false) : stop;
    if (!has_played_) progress_.restart_speed(status());
    evaluator_.start_snapshot();
    return stop;
  });
}

TrainingLoop::Stop TrainingLoop::iterate() {
  return guarded([&] {
    for (has_played_ = true;;) {
      checkpointer_.note_change();
      const bool iterates = counters_.has_updates_due() || collect();
      learn();
      state_.timed("playing", [&] { state_.batches->finish(); });
      if (const Stop stop = end_iteration(iterates); stop || iterates) return stop;
    }
  });
}

bool TrainingLoop::collect() {
  const std::optional<int64_t> earned =
      state_.timed("playing", [&] { return state_.batches->advance(counters_); });
  if (!earned) return false;
  if (counters_.iterations++ == 0) {
    // Weights from `init_from` keep the scales that they were trained with.
    if (!config_.init_from)
      state_.agent->calibrate(state_.batches->calibration_batch(kCalibrationSlots));
    progress_.restart_speed(status());
  }
  counters_.updates_due += *earned;
  counters_.earning_steps +=
      static_cast<double>(config_.num_envs * config_.rollout_fragment_length);
  return true;
}

void TrainingLoop::learn() {
  const int64_t start = counters_.updates;
  while (counters_.has_updates_due() && !stop_.interrupts(state_.now())) {
    if (counters_.updates > start) {  // An iteration may take hours, so log and save inside it.
      if (config_.is_offline()) logger_.write_if_new_period();
      if (!config_.sampling_parallel || config_.is_real_time())
        checkpointer_.save_if_due(
            {.steps_count = config_.is_offline(), .is_sound = skipped_in_a_row_ == 0});
    }
    state_.timed("learning", [&] { update(); });
    progress_.show(status());
  }
}

void TrainingLoop::update() {
  Agent& agent = *state_.agent;
  nn::let_idle_threads_spin(!evaluator_.is_busy() && !config_.sampling_parallel &&
                            !config_.is_real_time());
  const Batch batch = state_.batches->batch(counters_);
  agent.update(batch,
               config_.is_offline() ? std::llround(counters_.trained_steps) : counters_.env_steps);
  state_.batches->note_update(agent);
  checkpointer_.note_change();
  ++counters_.updates;
  counters_.trained_steps += static_cast<double>(config_.batch_slots());
  if (counters_.updates % kUpdatesBetweenChecks == 0 || !counters_.has_updates_due())
    check_gradients();
  logger_.add_pictures_if_due(batch);
}

void TrainingLoop::check_gradients() {
  skipped_in_a_row_ = state_.agent->skipped_in_a_row();
  if (skipped_in_a_row_ < kMostSkippedInARow) return;
  throw Diverged(fmt::format(
      "the gradients of the last {} updates were not finite, so training stopped. {}; lower the "
      "learning rates, or look for huge observations or rewards",
      skipped_in_a_row_,
      checkpointer_.has_saved() ? "The last good checkpoint is kept"
                                : "No checkpoint was written"));
}

TrainingLoop::Stop TrainingLoop::end_iteration(bool has_iterated) {
  // Stop a real-time environment before the final evaluation, so that a robot does not keep moving
  // and its last steps are saved.
  const auto halt_at = [&](Stop stop) {
    if (stop) state_.batches->halt();
    return stop;
  };
  const Stop stop =
      halt_at(evaluator_.run_if_due(has_iterated, stop_, halt_at(stop_.check(state_.now()))));
  logger_.write_if_due(evaluator_.scores(), stop.has_value());
  checkpointer_.save_if_due({.is_needed = stop.has_value(), .is_sound = skipped_in_a_row_ == 0});
  progress_.show(status());
  return stop;
}

void TrainingLoop::on_result(const EvalResult& result, const Arrays* snapshot) {
  const bool is_best = checkpointer_.note_score(result.score(), result.counters, snapshot);
  progress_.announce(status(), describe(result) + (is_best ? " (best)" : ""));
}

void TrainingLoop::save_changes() {
  guarded([&] {
    if (config_.is_real_time() && has_played_) {
      state_.batches->finish();
      state_.now();
      checkpointer_.note_change();
    }
    if (checkpointer_.has_changed()) checkpointer_.save();
    return std::nullopt;
  });
}

void TrainingLoop::finish(bool evaluates) {
  stop_.finish();
  guarded([&]() -> Stop {
    state_.batches->halt();
    if (has_played_ && evaluates && evaluator_.scores().empty())
      return end_iteration(/*has_iterated=*/false);
    if (has_played_) logger_.write(evaluator_.scores());
    if (checkpointer_.has_changed()) checkpointer_.save();
    return std::nullopt;
  });
}

TrainingLoop::Stop TrainingLoop::guarded(const std::function<Stop()>& work) try {
  state_.start_clock();
  try {
    return work();
  } catch (const Cancelled&) {
    state_.batches->halt();
    logger_.write();
    checkpointer_.save();
    return StopReason::kSignal;
  }
} catch (const Diverged&) {
  logger_.write();
  throw;
} catch (const Endless& error) {
  throw InputError("{}. {}", error.what(), checkpointer_.rescue(/*in_step=*/false));
} catch (const std::runtime_error& error) {
  const std::string cause = with_real_paths(error.what());
  const bool is_shared = dynamic_cast<const SharedFailure*>(&error) != nullptr;
  throw std::runtime_error(
      fmt::format("{}. {}", trim(cause, "."), checkpointer_.rescue(is_shared)));
} catch (const abi::__forced_unwind&) {  // The thread is being ended.
  throw;
} catch (...) {  // Rethrown unchanged, since the caller may depend on its type.
  progress_.announce(status(), checkpointer_.rescue(/*in_step=*/false));
  throw;
}

Status TrainingLoop::status() {
  return {.steps = state_.now().steps(config_),
          .seconds = counters_.seconds,
          .train_return = state_.batches->mean_return(),
          .done = stop_.share_done(counters_)};
}

}  // namespace reverie
