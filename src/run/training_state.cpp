#include "run/training_state.h"

#include "core/errors.h"
#include "run/stored_run.h"

namespace reverie {

TrainingState::TrainingState(const Setup& setup, const Path& run,
                             const std::function<bool()>& interrupted)
    : plan(setup.plan), agent(plan.make_agent()) {
  if (setup.dataset && !setup.envs) {
    feed = offline_feed(setup.plan, setup.dataset->training);
  } else {
    feed = online_feed(setup.plan, *agent, *setup.envs,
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
  counters.env_steps = feed->env_steps();
  counters.seconds = earlier_seconds_ + clock_.seconds();
  return counters;
}

Scalars TrainingState::metrics(Scalars row) const {
  row.merge(feed->metrics(counters));
  row.merge(plan.team.average(agent->metrics()));
  row.merge(counters.totals());
  return row;
}

Parts TrainingState::save() {
  Arrays own;
  plan.team.each_does([&] { keep(Archive::saving(own)); });
  std::vector<Arrays> states = plan.team.gather(std::move(own));
  if (!plan.team.leads()) return {};
  Parts parts;
  parts["weights"] = agent->weights();
  parts["optimizer"] = agent->optimizer_state();
  for (Arrays& state : states) parts["state"].merge(state);  // Where names meet, the leader's stay.
  return parts;
}

void TrainingState::restore(const Manifest& manifest) {
  plan.team.each_does([&] { read(manifest); });
}

void TrainingState::read(const Manifest& manifest) {
  manifest.load_weights(*agent);
  const Arrays moments = manifest.read("optimizer");
  Arrays state = manifest.read("state");
  within(manifest.folder.string(), [&] {
    agent->load_optimizer_state(moments);
    keep(Archive::restoring(state));
  });
  has_new_measure = !is_same_measure(manifest.task(), plan.task());
  if (has_new_measure) counters.eval_return = counters.held_out_loss = std::nullopt;
}

std::vector<std::string> TrainingState::warnings() const {
  std::vector<std::string> found = feed->warnings();
  if (has_new_measure)
    found.emplace_back(
        "Scores are no longer comparable, so `best` starts again. The old one stays.");
  return found;
}

void TrainingState::discard_before(const Path& checkpoint) const try {
  Arrays state = Manifest(checkpoint).read("state");
  feed->discard_before(Archive::restoring(state).under("feed"));
} catch (const InputError&) {
  return;  // What a damaged checkpoint needs goes once that checkpoint has.
}

void TrainingState::keep(const Archive& archive) {
  counters.keep(archive.under("counters"));
  feed->keep(archive.under("feed"), counters);
  if (!plan.team.leads()) return;
  const Archive snapshot = archive.under("evaluating");
  if (archive.restores() && !snapshot.is_empty()) evaluating.emplace();
  if (!evaluating) return;
  snapshot("weights", evaluating->weights);
  evaluating->counters.keep(snapshot.under("counters"));
}

}  // namespace reverie
