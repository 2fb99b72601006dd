#pragma once

#include "deploy/policy_file.h"
#include "deploy/runner.h"

namespace reverie::deploy {

/// Runs a spec's policy in one environment, and checks what it is given. This is Policy's
/// inside, for C++ and for Python.
class PolicyRuntime {
 public:
  /// Throws InputError if the spec's parts do not fit each other.
  explicit PolicyRuntime(PolicySpec spec);
  static PolicyRuntime load(const Path& file, std::optional<Mode> mode);

  const PolicySpec& spec() const { return *spec_; }
  const GymSpaces& layouts() const { return spec_->layouts; }

  void reset(std::optional<uint64_t> seed);
  /// Keys are the layouts'. An `executed` action is remembered in place of the last one.
  Arrays act(const Arrays& observation, const Arrays& executed = {});
  /// The same for rows of observations and `states`, which it gives back with the actions. A row
  /// starts afresh if it is `first`, or has no state. Its own state stays as it is.
  std::pair<Arrays, Array> act_on_batch(const Arrays& observations,
                                        const std::optional<Array>& states,
                                        const std::optional<Array>& first);
  /// That the last `act` gave the choices of each discrete field.
  const Arrays& probabilities() const;

  std::span<const float> state() const { return runner_.values(state_port().node); }
  void set_state(std::span<const float> state);

 private:
  /// From the state as it stands, which it then replaces.
  Arrays step(const Arrays& observation);
  std::vector<float> state_after(const Arrays& executed) const;
  const Port& state_port() const { return runner_.graph().inputs.end()[-2]; }

  /// Until it is seeded, neither a runtime nor its copy draws what another does.
  struct Generator {
    Generator();
    Generator(const Generator& /*other*/) : Generator() {}
    Generator& operator=(const Generator& /*other*/) { return *this; }

    Rng rng;
  };

  std::shared_ptr<const PolicySpec> spec_;
  Runner runner_;
  Array start_;
  Arrays probabilities_;
  Generator generator_;
};

}  // namespace reverie::deploy
