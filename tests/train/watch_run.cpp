// watch_run RUN IN OUT: has a run's networks watch one episode, for test_import_rllib.py. IN holds
// its "observation" and "action"; OUT gets what the networks make of each step.
#include "agents/dreamer/networks.h"
#include "agents/dreamer/preprocessor.h"
#include "base/safetensors.h"
#include "nn/ops/twohot.h"
#include "train/loaded_agent.h"

int main(int /*argc*/, char** argv) try {
  using namespace reverie;
  const Checkpoint checkpoint = open_checkpoint(argv[1], "latest", stderr);
  const Plan& plan = checkpoint.plan;
  const dreamer::Networks networks(plan.spaces, plan.config.sizes(), nn::Initializer(0));
  Arrays weights = checkpoint.agent->weights();
  weights.erase("return_percentiles");
  nn::assign(nn::parameters(networks), weights);

  const Arrays episode = read_safetensors(argv[2]);
  Batch batch(plan.spaces, episode.at(kAction).rows(), 1);
  batch.observation.at(kObservation) = episode.at(kObservation);
  batch.action.at(kAction) = episode.at(kAction);

  const dreamer::Preprocessor preprocessor(plan.spaces, plan.config);
  const dreamer::WorldModel& world = networks.world_model;
  const dreamer::State state =
      world.observe(preprocessor.sequences(batch), preprocessor.latent_noise(0, batch.steps, 1));
  const dreamer::ActionSample choice =
      networks.actor.sample(state.features(), preprocessor.action_noise(0, 1, batch.steps)[0] * 0);
  const nn::Observations decoded = world.decoder(state.features());
  const nn::NamedTensors results = {
      {"classes", state.z.classes},
      {"h", state.h},
      {"posterior", state.z.probs},
      {"prior", nn::unimix(world.dynamics.prior_logits(state.h))},
      {"action",
       choice.probs.defined() ? choice.probs : nn::join({choice.action, choice.deviation})},
      {"value", nn::Twohot().mean(networks.critic(state.features()))},
      {"slow_value", nn::Twohot().mean(networks.slow_critic(state.features()))},
      {"reward", nn::Twohot().mean(world.reward(state.features()))},
      {"continue", world.continue_logit(state)},
      {"decoded", decoded.images.empty() ? decoded.vector : decoded.images[0].flatten(1) - 0.5}};
  write_safetensors(argv[3], nn::to_arrays(results));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
