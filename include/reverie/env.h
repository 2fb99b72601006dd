#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "reverie/array.h"

namespace reverie {

/// One named part of an observation or an action.
struct REVERIE_API Field {
  /// One int64 in [0, classes).
  static Field discrete(int64_t classes);
  /// For observations: float32 numbers; uint8 pixels.
  static Field vector(int64_t length);
  static Field image(int64_t height, int64_t width, int64_t channels);
  /// For actions: float32 numbers, each between its bounds.
  static Field bounded(std::vector<float> low, std::vector<float> high);

  bool is_discrete() const { return classes > 0; }
  bool is_image() const { return shape.size() == 3; }
  /// A bool vector says which choices of the discrete actions are legal, in the order of their
  /// keys.
  bool is_mask() const { return dtype == DType::kBool; }
  /// How many numbers a network sees: discrete fields are fed one-hot.
  int64_t width() const;

  bool operator==(const Field&) const = default;

  DType dtype = DType::kFloat32;
  Shape shape{};
  int64_t classes = 0;
  std::vector<float>
      low{};  // An action's bounds, one for each element; an image's range, if known.
  std::vector<float> high{};
};

using Space = std::map<std::string, Field>;

/// The keys of spaces that have a single part.
inline const std::string kObservation = "observation";
inline const std::string kAction = "action";

struct REVERIE_API Spaces {
  /// With a single part each.
  static Spaces of(Field observation, Field action);

  bool operator==(const Spaces&) const = default;

  Space observation;
  Space action;
};

/// What an environment answers to an action.
struct Step {
  bool ends_episode() const { return terminated || truncated; }

  Arrays observation;
  double reward = 0;
  bool terminated = false;  // The task ended, so nothing follows this observation.
  bool truncated = false;   // The episode was cut off, so values go on past it.
  Scalars info{};           // At an episode's end: each goes into the metrics as info/NAME.
  /// Only if a person or a safety layer has executed another action than the one that was given.
  Arrays executed_action{};
};

/// One environment, with Gymnasium's conventions. Its arrays have their fields' types and shapes.
class REVERIE_API Env {
 public:
  virtual ~Env() = default;

  virtual Spaces spaces() const = 0;
  /// Without a seed, the generator goes on from the last episode.
  virtual Arrays reset(std::optional<uint64_t> seed) = 0;
  /// The action is in the environment's own units.
  virtual Step step(const Arrays& action) = 0;
};

/// Called once for each copy that is needed.
using EnvMaker = std::function<std::unique_ptr<Env>()>;

}  // namespace reverie
