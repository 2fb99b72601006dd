#pragma once

#include "deploy/policy_file.h"
#include "deploy/runner.h"

namespace reverie::deploy {

/// Runs a policy in one environment, and checks its inputs. It implements `Policy` for both C++ and
/// Python.
class PolicyRuntime {
 public:
  /// Throws InputError if the spec is inconsistent.
  explicit PolicyRuntime(PolicySpec spec);
  static PolicyRuntime load(const Path& file, std::optional<Mode> mode);

  const PolicySpec& spec() const { return *spec_; }
  const GymSpaces& layouts() const { return spec_->layouts; }

  void reset(std::optional<uint64_t> seed);
  /// Returns the next action. The keys are those of `layouts()`. If `executed` is given, it
  /// replaces the previous action in the state.
  Arrays act(const Arrays& observation, const Arrays& executed = {});
  /// Acts on a batch of observations and states, and returns the actions and the next states. A row
  /// starts from the initial state if `first` is set for it, or if `states` is missing. The
  /// runtime's own state does not change.
  std::pair<Arrays, Array> act_on_batch(const Arrays& observations,
                                        const std::optional<Array>& states,
                                        const std::optional<Array>& first);
  /// Returns the probabilities of each discrete field's choices in the last `act`.
  const Arrays& probabilities() const;

  std::span<const float> state() const { return runner_.values(state_port().node); }
  void set_state(std::span<const float> state);

 private:
  /// Computes an action from the current state, and advances the state.
  Arrays step(const Arrays& observation);
  std::vector<float> state_after(const Arrays& executed) const;
  const Port& state_port() const { return runner_.graph().inputs.end()[-2]; }

  /// A random generator that is not copied, so that an unseeded runtime and its copies draw
  /// different numbers.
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
