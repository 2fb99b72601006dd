#pragma once

#include "deploy/blueprint.h"
#include "deploy/runner.h"

namespace reverie::deploy {

/// Runs a blueprint's policy in one environment, and checks what it is given. This is Policy's
/// inside, for C++ and for Python.
class Pilot {
 public:
  /// Throws InputError if the blueprint's parts do not fit each other.
  explicit Pilot(const Blueprint& blueprint);
  static Pilot load(const Path& file, std::optional<Mode> mode);

  const Layouts& layouts() const { return *layouts_; }

  void reset(std::optional<uint64_t> seed);
  /// Keys are the layouts'.
  Arrays act(const Arrays& observation);

  std::span<const float> state() const { return runner_.values(state_port().node); }
  void set_state(std::span<const float> state);

 private:
  const Port& state_port() const { return runner_.graph().inputs.end()[-2]; }

  /// Until it is seeded, neither a pilot nor its copy draws what another does.
  struct Generator {
    Generator();
    Generator(const Generator& /*other*/) : Generator() {}
    Generator& operator=(const Generator& /*other*/) { return *this; }

    Rng rng;
  };

  std::shared_ptr<const Layouts> layouts_;
  Runner runner_;
  Array start_;
  Generator generator_;
};

}  // namespace reverie::deploy
