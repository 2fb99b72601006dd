#include "run/trainer.h"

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

Trainer::Trainer(const Setup& setup, TrainingState& state, std::optional<RunFolder>& folder,
                 Shelf& shelf, const TrainOptions& options)
    : plan_(setup.plan),
      config_(plan_.config),
      team_(plan_.team),
      options_(options),
      state_(state),
      counters_(state.counters),
      shelf_(shelf),
      evaluator_(plan_, setup.dataset ? &setup.dataset->held_out : nullptr, options.interrupted),
      progress_(options.messages, config_.is_offline() ? "updates" : "steps"),
      earlier_seconds_(counters_.seconds),
      saved_at_(counters_.seconds),
      logged_steps_(counters_.steps(config_)),
      saved_steps_(logged_steps_),
      owes_row_(!config_.is_offline() && counters_.updates < counters_.updates_due) {
  team_.each_does([&] {
    if (folder) journal_ = std::make_unique<Journal>(*folder, plan_, counters_);
  });
}

decltype(auto) Trainer::timed(const char* phase, const auto& work) {
  struct Timer {
    double& total;
    Stopwatch clock;
    ~Timer() { total += clock.seconds(); }
  } const timer{counters_.phase_seconds[phase]};
  return work();
}

std::string Trainer::run() {
  Reason stop = agreed(stop_reason(plan_.stop));
  progress_.restart_speed(status());
  try {
    if (stop && team_.any(shelf_.resumable().empty())) {
      stop = take_stock(/*iterated=*/false);  // Saves the untrained agent.
    }
    if (state_.evaluating && !stop) {
      evaluator_.start(state_.evaluating->weights, state_.evaluating->counters);
    }
    while (!stop) {
      const bool iterates = counters_.updates < counters_.updates_due || begin_iteration();
      learn();
      stop = take_stock(iterates);
    }
  } catch (const Cancelled&) {
    stop = "signal";
    rescue();
  } catch (const Diverged&) {
    log({});
    throw;
  } catch (const std::system_error& error) {  // Writing has failed, and would again.
    throw std::runtime_error(fmt::format(
        "{}. Earlier checkpoints are whole; `reverie resume` goes on from the last", error.what()));
  } catch (const std::runtime_error& error) {
    rescue();
    throw std::runtime_error(
        fmt::format("{}. A checkpoint is in {}", trim(error.what(), "."), shelf_.run().string()));
  }
  return *stop;
}

bool Trainer::begin_iteration() {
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

void Trainer::learn() {
  // An iteration that reaches one of these limits still does its updates.
  StopConfig limits = plan_.stop;
  limits.env_steps = limits.iterations = std::nullopt;
  const int64_t start = counters_.updates;
  while (counters_.updates < counters_.updates_due && !agreed(stop_reason(limits))) {
    if (counters_.updates > start) {  // An iteration may take hours.
      if (config_.is_offline() && enters_period(config_.log_every_steps, logged_steps_)) log({});
      save_if(/*is_needed=*/false, /*steps_count=*/config_.is_offline());
    }
    timed("learning", [&] { update(); });
    progress_.show(status());
  }
}

void Trainer::update() {
  Agent& agent = *state_.agent;
  nn::let_idle_threads_spin(!evaluator_.is_busy());
  const Batch batch = state_.feed->batch(counters_);
  agent.update(batch,
               config_.is_offline() ? std::llround(counters_.trained_steps) : counters_.env_steps);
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

void Trainer::check_gradients() {
  skipped_in_a_row_ = state_.agent->skipped_in_a_row();
  if (skipped_in_a_row_ < kMostSkippedInARow) return;
  throw Diverged(fmt::format(
      "the gradients of the last {} updates were not finite, so training stopped. {}; lower the "
      "learning rates, or look for huge observations or rewards",
      skipped_in_a_row_,
      shelf_.resumable().empty() ? "No checkpoint was written"
                                 : "The last good checkpoint is kept"));
}

Trainer::Reason Trainer::take_stock(bool iterated) {
  Reason stop = agreed(stop_reason(plan_.stop));
  const bool is_due =
      iterated &&
      counters_.iterations % std::max<int64_t>(1, config_.evaluation_interval.value_or(1)) == 0;
  std::optional<Verdict> verdict;
  if (evaluator_.is_on() && (is_due || stop)) {
    timed("evaluating", [&] { team_.leader_does([&] { verdict = evaluate(stop); }); });
    stop = agreed(stop);
  }
  const bool is_row = enters_period(config_.log_every_steps, logged_steps_) || owes_row_;
  if (team_.any(is_row || verdict || stop)) log(verdict ? verdict->metrics : Scalars());
  save_if(stop || merit_, /*steps_count=*/true);
  progress_.show(status());
  return stop;
}

std::optional<Verdict> Trainer::evaluate(Reason& stop) {
  std::optional<Verdict> verdict = evaluator_.finish();
  if (verdict && state_.evaluating) {
    if (accept(*verdict))
      shelf_.save(plan_, verdict->counters, verdict->merit(),
                  {{"weights", state_.evaluating->weights}});
    state_.evaluating.reset();
    stop = stop_reason(plan_.stop);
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
    if (!stop || is_signalled()) stop = stop_reason(plan_.stop);
  }
  return verdict;
}

bool Trainer::accept(const Verdict& verdict) {
  counters_.eval_return = verdict.counters.eval_return;
  counters_.held_out_loss = verdict.counters.held_out_loss;
  const bool is_best = std::isfinite(verdict.merit()) && shelf_.would_be_best(verdict.merit());
  progress_.announce(status(), describe(verdict) + (is_best ? " (best)" : ""));
  return is_best;
}

void Trainer::log(Scalars row) {
  row.merge(state_.feed->metrics(now()));
  row.merge(team_.average(state_.agent->metrics()));
  team_.leader_does([&] { journal_->log(counters_, std::move(row), *state_.agent); });
  owes_row_ = false;
}

void Trainer::save_if(bool is_needed, bool steps_count) {
  const std::optional<int64_t> period = config_.checkpoint_every_steps;
  if (steps_count && period && enters_period(*period, saved_steps_)) owes_save_ = true;
  const bool is_due = owes_save_ || now().seconds >= saved_at_ + config_.checkpoint_every_seconds;
  // A model whose gradients are not finite must not push out the checkpoints from before.
  if (team_.any(is_needed || (team_.leads() && is_due && skipped_in_a_row_ == 0))) save();
}

void Trainer::save() {
  timed("saving", [&] {
    const Parts parts = state_.save();
    team_.leader_does([&] {
      journal_->sync();
      shelf_.save(plan_, counters_, merit_, parts);
    });
    const Path oldest = team_.from_leader(shelf_.oldest_needed());
    team_.each_does([&] { state_.discard_before(oldest); });
  });
  saved_at_ = now().seconds;
  owes_save_ = false;
  merit_.reset();
}

void Trainer::rescue() {
  merit_.reset();
  log({});
  save();
}

bool Trainer::enters_period(int64_t length, int64_t& last) const {
  const int64_t steps = counters_.steps(config_);
  return std::exchange(last, steps) / length != steps / length;
}

Trainer::Reason Trainer::stop_reason(const StopConfig& limits) {
  const Reason met = met_condition(limits, now());
  if (is_signalled()) return "signal";
  return team_.leads() ? met : std::nullopt;
}

Trainer::Reason Trainer::agreed(const Reason& own) {
  for (const std::string& reason : team_.gather(own.value_or(""))) {
    if (reason == "signal") signalled_ = true;
    if (!reason.empty()) return reason;
  }
  return std::nullopt;
}

const Counters& Trainer::now() {
  counters_.env_steps = state_.feed->env_steps();
  counters_.seconds = earlier_seconds_ + clock_.seconds();
  return counters_;
}

Status Trainer::status() {
  return {.steps = now().steps(config_),
          .seconds = counters_.seconds,
          .train_return = state_.feed->mean_return(),
          .done = share_done(plan_.stop, counters_)};
}

}  // namespace reverie
