#pragma once

#include "spaces/space.h"

/// Spaces as Gymnasium declares them, which is also how data sets hold their values. An agent's
/// `Space` is derived from these by reading each part as a vector, an image or discrete values.
namespace reverie {

/// One Box, Discrete, MultiDiscrete or MultiBinary.
struct GymLeaf {
  enum class Kind : uint8_t { kBox, kDiscrete, kBinary };

  Kind kind = Kind::kBox;
  DType dtype = DType::kFloat32;
  Shape shape;
  /// The minimum and maximum: one value per element, or one for all elements.
  std::vector<double> low;
  std::vector<double> high;
  std::string reading;  // How an observation is read: "one-hot", or a value of `obs_keys`.
  Shape order;          // For a mask: the index in this leaf of each of the agent's entries.

  static GymLeaf box(DType dtype, Shape shape);
  static GymLeaf discrete(int64_t classes, int64_t start = 0);

  double least(size_t element) const { return low[element % low.size()]; }
  double most(size_t element) const { return high[element % high.size()]; }
};

/// Keys are paths through Dicts and Tuples, such as "arm/0". A space with a single leaf uses the
/// key `kObservation` or `kAction`.
using GymSpace = std::map<std::string, GymLeaf>;

/// The key of a mask that comes from `info` or `action_masks()`.
inline const std::string kOfferedMask = "info/action_mask";

struct GymSpaces {
  GymSpace observation;
  GymSpace action;
  std::string nesting;  // The Dict and Tuple structure, as JSON for Python; empty if unknown.
};

/// Returns Gymnasium spaces whose values equal the agent's fields, with no conversion.
GymSpaces layouts_of(const Spaces& spaces);

void to_json(Json& json, const GymSpaces& layouts);
void from_json(const Json& json, GymSpaces& layouts);

}  // namespace reverie
