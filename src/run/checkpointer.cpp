#include "run/checkpointer.h"

#include <cmath>

#include "core/errors.h"

namespace reverie {
namespace {

bool succeeds(const std::function<void()>& work) try {
  work();
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

Checkpointer::Checkpointer(TrainingState& state, RunFolder* folder, Shelf& shelf, RunLogger& logger)
    : state_(state),
      plan_(state.plan),
      folder_(folder),
      shelf_(shelf),
      logger_(logger),
      saved_at_(state.counters.seconds),
      saved_steps_(state.counters.steps(plan_.config)),
      has_changed_(plan_.team.any(!shelf.resumes() || !state.warnings().empty())) {}

bool Checkpointer::note_score(double merit, const Counters& counters, const Arrays* snapshot) {
  if (!std::isfinite(merit) || !shelf_.would_be_best(plan_.task(), merit)) return false;
  if (snapshot == nullptr) merit_ = merit;
  if (snapshot != nullptr) shelf_.save(contents(counters, merit, {{"weights", *snapshot}}));
  return true;
}

void Checkpointer::save_if_due(const Occasion& occasion) {
  const Config& config = plan_.config;
  const Counters& now = state_.now();
  if (occasion.steps_count && config.checkpoint_every_steps)
    is_save_pending_ |=
        enters_period(now.steps(config), *config.checkpoint_every_steps, saved_steps_);
  const bool is_due =
      is_save_pending_ || now.seconds >= saved_at_ + config.checkpoint_every_seconds;
  if (plan_.team.any(occasion.is_needed || merit_ ||
                     (plan_.team.leads() && is_due && occasion.is_sound)))
    save();
}

void Checkpointer::save() {
  const Team& team = plan_.team;
  state_.timed("saving", [&] {
    team.leader_does([&] { folder_->check_is_there(); });
    const Parts parts = state_.save();
    std::string oldest;
    team.leader_does([&] {
      logger_.sync();
      shelf_.save(contents(state_.counters, merit_, parts));
      folder_->note_checkpoint();
      oldest = shelf_.oldest_needed(plan_.config.checkpoints_kept);
    });
    oldest = team.from_leader(oldest);
    team.each_does([&] { state_.discard_before(shelf_.folder() / oldest); });
  });
  saved_at_ = state_.now().seconds;
  has_changed_ = is_save_pending_ = false;
  merit_.reset();
}

std::string Checkpointer::rescue(bool in_step) {
  if (in_step || plan_.team.size() == 1) {
    succeeds([&] { state_.feed->finish(); });
    if (state_.now().env_steps == 0 && state_.counters.updates == 0)
      return "Training had not begun";
    succeeds([&] { logger_.write(); });
    if (succeeds([&] { save(); }))
      return "A checkpoint is in " + with_real_paths(shelf_.folder().parent_path());
  }
  std::string outcome = "Earlier checkpoints are whole; `reverie resume` goes on from the last";
  if (folder_ == nullptr) return outcome;
  if (!folder_->is_there()) return "Nothing more was written";
  succeeds([&] {
    const Path apart = shelf_.save_apart(
        contents(state_.counters, std::nullopt, {{"weights", state_.agent->weights()}}));
    outcome += ". The newest weights are in " + with_real_paths(apart);
  });
  return outcome;
}

Contents Checkpointer::contents(const Counters& counters, std::optional<double> merit,
                                const Parts& parts) const {
  folder_->check_is_there();
  return {.run = folder_->origin(),
          .plan = plan_,
          .counters = counters,
          .merit = merit,
          .parts = parts};
}

}  // namespace reverie
