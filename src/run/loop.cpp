#include "run/loop.h"

#include <cxxabi.h>

#include <cmath>
#include <utility>

#include "core/errors.h"
#include "core/text.h"
#include "nn/compute.h"
#include "run/stop.h"

namespace reverie {
namespace {

constexpr int64_t kCalibrationSlots = 4096;
constexpr int64_t kMostSkippedInARow = 50;
constexpr int64_t kUpdatesBetweenChecks = 8;  // In between, the host may run ahead of a GPU.

struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace

TrainingLoop::TrainingLoop(const Setup& setup, TrainingState& state,
                           std::optional<RunFolder>& folder, Shelf& shelf,
                           const TrainOptions& options)
    : plan_(setup.plan),
      config_(plan_.config),
      team_(plan_.team),
      options_(options),
      state_(state),
      counters_(state.counters),
      folder_(folder),
      shelf_(shelf),
      evaluator_(plan_, setup.dataset ? &setup.dataset->held_out : nullptr, options.interrupted),
      progress_(options.messages, config_.is_offline() ? "updates" : "steps"),
      saved_at_(counters_.seconds),
      logged_steps_(counters_.steps(config_)),
      saved_steps_(logged_steps_),
      owes_row_(!config_.is_offline() && counters_.updates < counters_.updates_due),
      has_changed_(team_.any(!shelf.resumes() || !state.warnings().empty())) {
  team_.each_does([&] {
    if (folder) journal_ = std::make_unique<Journal>(*folder, plan_, counters_);
  });
}

decltype(auto) TrainingLoop::timed(const char* phase, const auto& work) {
  struct Timer {
    double& total;
    Stopwatch clock;
    ~Timer() { total += clock.seconds(); }
  } const timer{counters_.phase_seconds[phase]};
  return work();
}

TrainingLoop::Reason TrainingLoop::begin(const StopConfig& limits) {
  limits_ = limits;
  return guarded([&] {
    Reason stop = agreed(stop_reason(limits_));
    if (stop) return team_.any(has_changed_) ? take_stock(/*iterated=*/false) : stop;
    if (std::exchange(has_begun_, true)) return stop;
    progress_.restart_speed(status());
    if (state_.evaluating)
      evaluator_.start(state_.evaluating->weights, state_.evaluating->counters);
    return stop;
  });
}

TrainingLoop::Reason TrainingLoop::iterate() {
  return guarded([&] {
    for (;;) {
      has_changed_ = has_played_ = true;
      const bool iterates = counters_.updates < counters_.updates_due || begin_iteration();
      learn();
      timed("playing", [&] { state_.feed->finish(); });
      if (Reason stop = take_stock(iterates); stop || iterates) return stop;
    }
  });
}

Scalars TrainingLoop::metrics() {
  Scalars row = verdict_;
  row.merge(state_.feed->metrics(counters_));
  row.merge(team_.average(state_.agent->metrics()));
  row.merge(counters_.totals());
  return row;
}

void TrainingLoop::save_changes() {
  if (!has_changed_) return;
  guarded([&] {
    save();
    return std::nullopt;
  });
}

void TrainingLoop::wind_up(bool evaluates) {
  if (!has_played_) return save_changes();
  is_winding_up_ = true;
  guarded([&]() -> Reason {
    if (evaluates && verdict_.empty()) return take_stock(/*iterated=*/false);
    log(verdict_);
    if (has_changed_) save();
    return std::nullopt;
  });
}

TrainingLoop::Reason TrainingLoop::guarded(const std::function<Reason()>& work) {
  earlier_seconds_ = counters_.seconds;
  clock_ = {};
  try {
    try {
      return work();
    } catch (const Cancelled&) {
      state_.feed->finish();
      log({});
      save();
      return "signal";
    }
  } catch (const Diverged&) {
    log({});
    throw;
  } catch (const std::runtime_error& error) {
    const std::string cause = with_real_paths(error.what());
    const bool is_shared = dynamic_cast<const SharedFailure*>(&error) != nullptr;
    throw std::runtime_error(fmt::format("{}. {}", trim(cause, "."), rescue(is_shared)));
  } catch (const abi::__forced_unwind&) {  // The thread is being ended.
    throw;
  } catch (...) {  // Its type may mean something to the caller.
    progress_.announce(status(), rescue(/*in_step=*/false));
    throw;
  }
}

bool TrainingLoop::begin_iteration() {
  const std::optional<int64_t> earned =
      timed("playing", [&] { return state_.feed->advance(counters_); });
  if (!earned) return false;
  if (counters_.iterations++ == 0) {
    // Trained weights come with the scales that they were trained on.
    if (!config_.init_from) state_.agent->calibrate(state_.feed->overview(kCalibrationSlots));
    progress_.restart_speed(status());
  }
  counters_.updates_due += *earned;
  counters_.earning_steps +=
      static_cast<double>(config_.num_envs * config_.rollout_fragment_length);
  return true;
}

void TrainingLoop::learn() {
  // An iteration that reaches one of these limits still does its updates.
  StopConfig limits = limits_;
  limits.env_steps = limits.iterations = std::nullopt;
  const int64_t start = counters_.updates;
  while (counters_.updates < counters_.updates_due && !agreed(stop_reason(limits))) {
    if (counters_.updates > start) {  // An iteration may take hours.
      if (config_.is_offline() && enters_period(config_.log_every_steps, logged_steps_)) log({});
      if (!config_.sampling_parallel)
        save_if(/*is_needed=*/false, /*steps_count=*/config_.is_offline());
    }
    timed("learning", [&] { update(); });
    progress_.show(status());
  }
}

void TrainingLoop::update() {
  Agent& agent = *state_.agent;
  nn::let_idle_threads_spin(!evaluator_.is_busy() && !config_.sampling_parallel);
  const Batch batch = state_.feed->batch(counters_);
  agent.update(batch,
               config_.is_offline() ? std::llround(counters_.trained_steps) : counters_.env_steps);
  state_.feed->note_update(agent);
  has_changed_ = true;
  ++counters_.updates;
  counters_.trained_steps += static_cast<double>(config_.batch_slots());
  if (counters_.updates % kUpdatesBetweenChecks == 0 ||
      counters_.updates == counters_.updates_due) {
    check_gradients();
  }
  if (!config_.report_images && !config_.report_dreams) return;
  team_.leader_does([&] {
    if (journal_->wants_pictures(counters_)) journal_->add_pictures(counters_, agent, batch);
  });
}

void TrainingLoop::check_gradients() {
  skipped_in_a_row_ = state_.agent->skipped_in_a_row();
  if (skipped_in_a_row_ < kMostSkippedInARow) return;
  throw Diverged(fmt::format(
      "the gradients of the last {} updates were not finite, so training stopped. {}; lower the "
      "learning rates, or look for huge observations or rewards",
      skipped_in_a_row_,
      shelf_.resumes() ? "The last good checkpoint is kept" : "No checkpoint was written"));
}

TrainingLoop::Reason TrainingLoop::take_stock(bool iterated) {
  Reason stop = agreed(stop_reason(limits_));
  const bool is_due =
      iterated &&
      counters_.iterations % std::max<int64_t>(1, config_.evaluation_interval.value_or(1)) == 0;
  std::optional<Verdict> verdict;
  if (evaluator_.is_on() && (is_due || stop)) {
    timed("evaluating", [&] { team_.leader_does([&] { verdict = evaluate(stop); }); });
    stop = agreed(stop);
  }
  const bool is_row = enters_period(config_.log_every_steps, logged_steps_) || owes_row_;
  verdict_ = verdict ? verdict->metrics : Scalars();
  if (team_.any(is_row || verdict || stop)) log(verdict_);
  save_if(stop || merit_, /*steps_count=*/true);
  progress_.show(status());
  return stop;
}

std::optional<Verdict> TrainingLoop::evaluate(Reason& stop) {
  std::optional<Verdict> verdict = evaluator_.finish();
  if (verdict && state_.evaluating) {
    if (accept(*verdict)) {
      shelf_.save({.run = own_folder().origin(),
                   .plan = plan_,
                   .counters = verdict->counters,
                   .merit = verdict->merit(),
                   .parts = {{"weights", state_.evaluating->weights}}});
    }
    state_.evaluating.reset();
    stop = stop_reason(limits_);
  }
  if (is_signalled()) {
    stop = "signal";
  } else if (config_.evaluation_parallel && !stop) {
    state_.evaluating = {.weights = state_.agent->weights(), .counters = now()};
    evaluator_.start(state_.evaluating->weights, counters_);
    nn::let_idle_threads_spin(false);
  } else if (stop != "eval_return") {
    if (const std::optional<Verdict> fresh = evaluator_.judge(*state_.agent, now())) {
      if (accept(*fresh)) merit_ = fresh->merit();
      verdict = fresh;
    }
    if (!stop || is_signalled()) stop = stop_reason(limits_);
  }
  return verdict;
}

bool TrainingLoop::accept(const Verdict& verdict) {
  counters_.eval_return = verdict.counters.eval_return;
  counters_.held_out_loss = verdict.counters.held_out_loss;
  const bool is_best =
      std::isfinite(verdict.merit()) && shelf_.would_be_best(plan_.task(), verdict.merit());
  progress_.announce(status(), describe(verdict) + (is_best ? " (best)" : ""));
  return is_best;
}

void TrainingLoop::log(Scalars row) {
  row.merge(state_.feed->metrics(now()));
  row.merge(team_.average(state_.agent->metrics()));
  team_.leader_does([&] {
    own_folder();
    journal_->log(counters_, std::move(row), *state_.agent);
  });
  owes_row_ = false;
}

void TrainingLoop::save_if(bool is_needed, bool steps_count) {
  const std::optional<int64_t> period = config_.checkpoint_every_steps;
  if (steps_count && period && enters_period(*period, saved_steps_)) owes_save_ = true;
  const bool is_due = owes_save_ || now().seconds >= saved_at_ + config_.checkpoint_every_seconds;
  // A model whose gradients are not finite must not push out the checkpoints from before.
  if (team_.any(is_needed || (team_.leads() && is_due && skipped_in_a_row_ == 0))) save();
}

void TrainingLoop::save() {
  timed("saving", [&] {
    team_.leader_does([&] { own_folder(); });
    const Parts parts = state_.save();
    std::string oldest;
    team_.leader_does([&] {
      journal_->sync();
      shelf_.save({.run = own_folder().origin(),
                   .plan = plan_,
                   .counters = counters_,
                   .merit = merit_,
                   .parts = parts});
      own_folder().note_checkpoint();
      oldest = shelf_.oldest_needed(config_.checkpoints_kept);
    });
    oldest = team_.from_leader(oldest);
    team_.each_does([&] { state_.discard_before(shelf_.folder() / oldest); });
  });
  saved_at_ = now().seconds;
  has_changed_ = owes_save_ = false;
  merit_.reset();
}

std::string TrainingLoop::rescue(bool in_step) {
  const auto succeeds = [](const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  };
  const std::string run = with_real_paths(shelf_.folder().parent_path());
  if (in_step || team_.size() == 1) {
    succeeds([&] { state_.feed->finish(); });
    if (now().env_steps == 0 && counters_.updates == 0) return "Training had not begun";
    succeeds([&] { log({}); });
    if (succeeds([&] { save(); })) return "A checkpoint is in " + run;
  }
  if (folder_ && !folder_->is_there()) return "Nothing more was written";
  std::string outcome = "Earlier checkpoints are whole; `reverie resume` goes on from the last";
  if (!folder_) return outcome;
  succeeds([&] {
    const Path apart = shelf_.save_apart({.run = own_folder().origin(),
                                          .plan = plan_,
                                          .counters = counters_,
                                          .parts = {{"weights", state_.agent->weights()}}});
    outcome += ". The newest weights are in " + with_real_paths(apart);
  });
  return outcome;
}

RunFolder& TrainingLoop::own_folder() const {
  if (folder_ && folder_->is_there()) return *folder_;
  throw std::runtime_error("the run's folder has been deleted or emptied");
}

bool TrainingLoop::enters_period(int64_t length, int64_t& last) const {
  const int64_t steps = counters_.steps(config_);
  return std::exchange(last, steps) / length != steps / length;
}

TrainingLoop::Reason TrainingLoop::stop_reason(const StopConfig& limits) {
  const Reason met = met_condition(limits, now());
  if (is_signalled()) return "signal";
  if (is_winding_up_) return "caller";
  return team_.leads() ? met : std::nullopt;
}

TrainingLoop::Reason TrainingLoop::agreed(const Reason& own) {
  for (const std::string& reason : team_.gather(own.value_or(""))) {
    if (reason == "signal") signalled_ = true;
    if (!reason.empty()) return reason;
  }
  return std::nullopt;
}

const Counters& TrainingLoop::now() {
  counters_.env_steps = state_.feed->env_steps();
  counters_.seconds = earlier_seconds_ + clock_.seconds();
  return counters_;
}

Status TrainingLoop::status() {
  return {.steps = now().steps(config_),
          .seconds = counters_.seconds,
          .train_return = state_.feed->mean_return(),
          .done = share_done(limits_, counters_)};
}

}  // namespace reverie
