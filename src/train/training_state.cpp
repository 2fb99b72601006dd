#include "train/training_state.h"

#include "base/errors.h"
#include "checkpoint/stored_run.h"

namespace reverie {

TrainingState::TrainingState(const Setup& setup, const Path& run,
                             const std::function<bool()>& interrupted)
    : plan(setup.plan), agent(plan.make_agent()) {
  if (setup.dataset && !setup.envs) {
    batches = offline_source(setup.plan, setup.dataset->training);
  } else {
    batches =
        online_source(setup.plan, *agent, *setup.envs,
                      {.folder = run / kReplayFolder,
                       .demonstrations = setup.dataset ? setup.dataset->training.stream : nullptr,
                       .interrupted = interrupted});
  }
}

void TrainingState::start_clock() {
  earlier_seconds_ = counters.seconds;
  clock_ = {};
}

const Counters& TrainingState::now() {
  counters.env_steps = batches->env_steps();
  counters.seconds = earlier_seconds_ + clock_.seconds();
  return counters;
}

Scalars TrainingState::metrics(Scalars row) const {
  row.merge(batches->metrics(counters));
  row.merge(plan.group.average(agent->metrics()));
  row.merge(counters.totals());
  return row;
}

Parts TrainingState::save() {
  Arrays own;
  plan.group.on_all([&] { serialize(Archive::saving(own)); });
  std::vector<Arrays> states = plan.group.gather(std::move(own));
  if (!plan.group.is_main()) return {};
  Parts parts;
  parts["weights"] = agent->weights();
  parts["optimizer"] = agent->optimizer_state();
  for (Arrays& state : states) parts["state"].merge(state);  // On a clash, the main learner wins.
  return parts;
}

void TrainingState::restore(const Manifest& manifest) {
  plan.group.on_all([&] { read(manifest); });
}

void TrainingState::read(const Manifest& manifest) {
  manifest.load_weights(*agent);
  const Arrays moments = manifest.read("optimizer");
  Arrays state = manifest.read("state");
  within(manifest.folder.string(), [&] {
    agent->load_optimizer_state(moments);
    serialize(Archive::restoring(state));
  });
  has_new_measure = !is_same_measure(manifest.task(), plan.task());
  if (has_new_measure) counters.eval_return = counters.held_out_loss = std::nullopt;
}

std::vector<std::string> TrainingState::warnings() const {
  std::vector<std::string> found = batches->warnings();
  if (has_new_measure)
    found.emplace_back(
        "Scores are no longer comparable with earlier ones, so `best` is chosen from new "
        "evaluations only. The previous best checkpoint is kept.");
  return found;
}

void TrainingState::discard_before(const Path& checkpoint) const try {
  Arrays state = Manifest(checkpoint).read("state");
  batches->discard_before(Archive::restoring(state).under("feed"));
} catch (const InputError&) {
  return;  // A damaged checkpoint's files are deleted later, once a newer checkpoint is the oldest.
}

void TrainingState::serialize(const Archive& archive) {
  counters.serialize(archive.under("counters"));
  batches->serialize(archive.under("feed"), counters);
  if (!plan.group.is_main()) return;
  const Archive snapshot = archive.under("evaluating");
  if (archive.restores() && !snapshot.is_empty()) evaluating.emplace();
  if (!evaluating) return;
  snapshot("weights", evaluating->weights);
  evaluating->counters.serialize(snapshot.under("counters"));
}

}  // namespace reverie
