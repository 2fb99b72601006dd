#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "reverie/array.h"

namespace reverie {

/// What a policy leaves to chance.
enum class Mode : uint8_t {
  kEvaluate,       // Samples Dreamer's latent and takes the most likely action.
  kDeterministic,  // Takes the most likely latent too.
  kExplore,        // Samples both, as training does.
};

namespace deploy {
class PolicyRuntime;
}

/// A trained agent's policy, for one environment. It runs on the calling thread, without libtorch.
/// Copies share their weights, but not their generators; each may be used by another thread.
class REVERIE_API Policy {
 public:
  /// From a .safetensors file that `export` wrote, by default in the mode that it was given. Throws
  /// BadInput if the file is damaged, or is from a later release.
  explicit Policy(const std::filesystem::path& file, std::optional<Mode> mode = std::nullopt);
  Policy(const Policy& other);
  Policy& operator=(const Policy& other);
  ~Policy();

  /// Starts an episode. Without a seed, the generator goes on.
  void reset(std::optional<uint64_t> seed = std::nullopt);

  /// The observation and the action are as the environment has them. Throws BadInput, and changes
  /// nothing, for a wrong key, shape or value. If another action was `executed` than its last one,
  /// it remembers that instead.
  Arrays act(const Arrays& observation, const Arrays& executed = {});
  /// For spaces that have a single part.
  Array act(const Array& observation);

  /// What the last `act` gave the choices of each discrete part. Throws BadInput if there is none.
  Arrays probabilities() const;

  /// All that it remembers of the episode.
  std::vector<float> state() const;
  void set_state(std::span<const float> state);

 private:
  std::unique_ptr<deploy::PolicyRuntime> runtime_;
};

}  // namespace reverie
