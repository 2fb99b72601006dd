#pragma once

#include "deploy/policy_file.h"
#include "deploy/runner.h"

namespace reverie::deploy {

/// Runs a spec's policy in one environment, and checks what it is given. This is Policy's
/// inside, for C++ and for Python.
class PolicyRuntime {
 public:
  /// Throws InputError if the spec's parts do not fit each other.
  explicit PolicyRuntime(const PolicySpec& spec);
  static PolicyRuntime load(const Path& file, std::optional<Mode> mode);

  const GymSpaces& layouts() const { return *layouts_; }

  void reset(std::optional<uint64_t> seed);
  /// Keys are the layouts'.
  Arrays act(const Arrays& observation);

  std::span<const float> state() const { return runner_.values(state_port().node); }
  void set_state(std::span<const float> state);

 private:
  const Port& state_port() const { return runner_.graph().inputs.end()[-2]; }

  /// Until it is seeded, neither a runtime nor its copy draws what another does.
  struct Generator {
    Generator();
    Generator(const Generator& /*other*/) : Generator() {}
    Generator& operator=(const Generator& /*other*/) { return *this; }

    Rng rng;
  };

  std::shared_ptr<const GymSpaces> layouts_;
  Runner runner_;
  Array start_;
  Generator generator_;
};

}  // namespace reverie::deploy
