#include "train/logger.h"

namespace reverie {

RunLogger::RunLogger(TrainingState& state, const RunFolder* folder)
    : state_(state),
      plan_(state.plan),
      logged_steps_(state.counters.steps(plan_.config)),
      is_row_pending_(!plan_.config.is_offline() && state.counters.has_updates_due()) {
  plan_.group.on_main(
      [&] { writer_ = std::make_unique<LogWriter>(*folder, plan_, state.counters); });
}

void RunLogger::write_if_due(const Scalars& scores, bool is_needed) {
  if (plan_.group.any(is_new_period() || is_row_pending_ || !scores.empty() || is_needed))
    write(scores);
}

void RunLogger::write_if_new_period() {
  if (is_new_period()) write();
}

bool RunLogger::is_new_period() {
  const int64_t steps = state_.counters.steps(plan_.config);
  return enters_period(steps, plan_.config.log_every_steps, logged_steps_);
}

void RunLogger::write(const Scalars& scores) {
  const Counters& now = state_.now();
  Scalars row = state_.metrics(scores);
  plan_.group.on_main([&] { writer_->log(now, std::move(row), *state_.agent); });
  is_row_pending_ = false;
}

void RunLogger::add_pictures_if_due(const Batch& batch) {
  if (!plan_.config.report_images && !plan_.config.report_dreams) return;
  plan_.group.on_main([&] {
    if (writer_->wants_pictures(state_.counters))
      writer_->add_pictures(state_.counters, *state_.agent, batch);
  });
}

}  // namespace reverie
