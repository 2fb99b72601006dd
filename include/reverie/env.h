#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "reverie/array.h"

namespace reverie {

/// One named part of an observation or an action.
struct REVERIE_API Field {
  /// Describes a discrete value: one int64 in [0, classes).
  static Field discrete(int64_t classes);
  /// These describe observations: a float32 vector, and a uint8 image.
  static Field vector(int64_t length);
  static Field image(int64_t height, int64_t width, int64_t channels);
  /// Describes a continuous action: a float32 vector whose elements lie between `low` and `high`.
  static Field bounded(std::vector<float> low, std::vector<float> high);

  bool is_discrete() const { return classes > 0; }
  bool is_image() const { return shape.size() == 3; }
  /// Returns whether this is an action mask: a bool vector that marks the legal choices of the
  /// discrete actions, in the order of their keys.
  bool is_mask() const { return dtype == DType::kBool; }
  /// Returns the number of inputs that a network gets from this field. Discrete fields are one-hot.
  int64_t width() const;

  bool operator==(const Field&) const = default;

  DType dtype = DType::kFloat32;
  Shape shape{};
  int64_t classes = 0;
  /// An action's bounds, one for each element, or an image's range if it is known.
  std::vector<float> low{};
  std::vector<float> high{};
};

using Space = std::map<std::string, Field>;

/// The keys of spaces that have a single part.
inline const std::string kObservation = "observation";
inline const std::string kAction = "action";

struct REVERIE_API Spaces {
  /// Creates spaces with a single part each, under the keys kObservation and kAction.
  static Spaces of(Field observation, Field action);

  bool operator==(const Spaces&) const = default;

  Space observation;
  Space action;
};

/// The result of one environment step.
struct Step {
  bool ends_episode() const { return terminated || truncated; }

  Arrays observation;
  double reward = 0;
  bool terminated = false;  // The task ended, so nothing follows this observation.
  bool truncated = false;   // The episode stopped early, so its value is bootstrapped.
  Scalars info{};           // Logged as info/NAME at the end of an episode.
  /// The action that was really executed. Set it only if a person or a safety layer replaced the
  /// agent's action.
  Arrays executed_action{};
};

/// The interface for an environment of your own, with Gymnasium's conventions. Every array must
/// have the type and shape of its Field.
class REVERIE_API Env {
 public:
  virtual ~Env() = default;

  virtual Spaces spaces() const = 0;
  /// Starts an episode and returns its first observation. Without a seed, the random generator
  /// continues from the last episode.
  virtual Arrays reset(std::optional<uint64_t> seed) = 0;
  /// Takes one action, which is in the environment's own units.
  virtual Step step(const Arrays& action) = 0;
};

/// Makes an environment. It is called once for each environment copy.
using EnvMaker = std::function<std::unique_ptr<Env>()>;

}  // namespace reverie
