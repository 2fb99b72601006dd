#include "train/checkpointer.h"

#include <cmath>

#include "base/errors.h"

namespace reverie {
namespace {

bool succeeds(const std::function<void()>& work) try {
  work();
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

Checkpointer::Checkpointer(TrainingState& state, RunFolder* folder, CheckpointManager& checkpoints,
                           RunLogger& logger)
    : state_(state),
      plan_(state.plan),
      folder_(folder),
      checkpoints_(checkpoints),
      logger_(logger),
      saved_at_(state.counters.seconds),
      saved_steps_(state.counters.steps(plan_.config)),
      has_changed_(plan_.group.any(!checkpoints.resumes() || !state.warnings().empty())) {}

bool Checkpointer::note_score(double score, const Counters& counters, const Arrays* snapshot) {
  if (!std::isfinite(score) || !checkpoints_.would_be_best(plan_.task(), score)) return false;
  if (snapshot == nullptr) score_ = score;
  if (snapshot != nullptr) checkpoints_.save(contents(counters, score, {{"weights", *snapshot}}));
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
  if (plan_.group.any(occasion.is_needed || score_ ||
                      (plan_.group.is_main() && is_due && occasion.is_sound)))
    save();
}

void Checkpointer::save() {
  const LearnerGroup& group = plan_.group;
  state_.timed("saving", [&] {
    group.on_main([&] { folder_->check_is_there(); });
    const Parts parts = state_.save();
    std::string oldest;
    group.on_main([&] {
      logger_.sync();
      checkpoints_.save(contents(state_.counters, score_, parts));
      folder_->note_checkpoint();
      oldest = checkpoints_.oldest_needed(plan_.config.checkpoints_kept);
    });
    oldest = group.from_main(oldest);
    group.on_all([&] { state_.discard_before(checkpoints_.folder() / oldest); });
  });
  saved_at_ = state_.now().seconds;
  has_changed_ = is_save_pending_ = false;
  score_.reset();
}

std::string Checkpointer::rescue(bool in_step) {
  if (in_step || plan_.group.size() == 1) {
    succeeds([&] { state_.batches->halt(); });
    if (state_.now().env_steps == 0 && state_.counters.updates == 0)
      return "Training had not begun";
    succeeds([&] { logger_.write(); });
    if (succeeds([&] { save(); }))
      return "A checkpoint is in " + with_real_paths(checkpoints_.folder().parent_path());
  }
  std::string outcome =
      "Earlier checkpoints are intact; `reverie resume` continues from the latest";
  if (folder_ == nullptr) return outcome;
  if (!folder_->is_there()) return "Nothing more was written";
  succeeds([&] {
    const Path apart = checkpoints_.save_apart(
        contents(state_.counters, std::nullopt, {{"weights", state_.agent->weights()}}));
    outcome += ". The newest weights are in " + with_real_paths(apart);
  });
  return outcome;
}

Contents Checkpointer::contents(const Counters& counters, std::optional<double> score,
                                const Parts& parts) const {
  folder_->check_is_there();
  return {.run = folder_->origin(),
          .task = plan_.task(),
          .spaces = plan_.spaces,
          .layouts = plan_.layouts,
          .counters = counters,
          .score = score,
          .parts = parts};
}

}  // namespace reverie
