#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "reverie/array.h"

namespace reverie {

/// Says what a policy samples when it acts.
enum class Mode : uint8_t {
  kEvaluate,       // Samples Dreamer's latent state, and takes the most likely action.
  kDeterministic,  // Takes the most likely latent state and action.
  kExplore,        // Samples both, as training does.
};

namespace deploy {
class PolicyRuntime;
}

/// A trained policy for one environment. It runs on the calling thread, without libtorch. Copies
/// share the weights but have their own random generators, so each thread can use its own copy.
class REVERIE_API Policy {
 public:
  /// Loads a .safetensors file that `export` wrote. `mode` overrides the mode it was exported with.
  /// Throws BadInput if the file is damaged, or is from a later release.
  explicit Policy(const std::filesystem::path& file, std::optional<Mode> mode = std::nullopt);
  Policy(const Policy& other);
  Policy& operator=(const Policy& other);
  ~Policy();

  /// Starts an episode. Without a seed, the random generator continues.
  void reset(std::optional<uint64_t> seed = std::nullopt);

  /// Returns the action for an observation. Both are in the environment's own form and units. If
  /// the environment replaced the previous action, pass the replacement as `executed`, and the
  /// policy remembers that one instead. Throws BadInput for a wrong key, shape or value, and then
  /// leaves the state unchanged.
  Arrays act(const Arrays& observation, const Arrays& executed = {});
  /// Returns the action, for an observation and an action that have a single part each.
  Array act(const Array& observation);

  /// Returns the probabilities that the last `act` gave to the choices of each discrete action
  /// part. Throws BadInput before the first `act`, or if no part is discrete.
  Arrays probabilities() const;

  /// These get and set the policy's memory of the current episode.
  std::vector<float> state() const;
  void set_state(std::span<const float> state);

 private:
  std::unique_ptr<deploy::PolicyRuntime> runtime_;
};

}  // namespace reverie
