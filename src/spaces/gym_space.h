#pragma once

#include "spaces/space.h"

/// Spaces as Gymnasium declares them, which is how data sets hold their values. An agent's
/// `Space` is what is left after each part has been read as a vector, an image or classes.
namespace reverie {

/// One Box, Discrete, MultiDiscrete or MultiBinary.
struct GymLeaf {
  enum class Kind : uint8_t { kBox, kDiscrete, kBinary };

  Kind kind = Kind::kBox;
  DType dtype = DType::kFloat32;
  Shape shape;
  /// The least and the greatest value: one for each element, or one for all.
  std::vector<double> low;
  std::vector<double> high;
  std::string reading;  // Of an observation: one-hot, or a value of `obs_keys`.
  Shape order;          // Of a mask: the place here of each of the agent's entries.

  static GymLeaf box(DType dtype, Shape shape);
  static GymLeaf discrete(int64_t classes, int64_t start = 0);

  double least(size_t element) const { return low[element % low.size()]; }
  double most(size_t element) const { return high[element % high.size()]; }
};

/// Keys are paths through Dicts and Tuples, such as "arm/0". A lone leaf has a `Space`'s key.
using GymSpace = std::map<std::string, GymLeaf>;

/// The key of a mask that comes from `info` or `action_masks()`.
inline const std::string kOfferedMask = "info/action_mask";

struct GymSpaces {
  GymSpace observation;
  GymSpace action;
  std::string nesting;  // Of Gymnasium's Dicts and Tuples, as JSON for Python; empty if unknown.
};

/// For fields that are Gymnasium's values as they stand.
GymSpaces layouts_of(const Spaces& spaces);

void to_json(Json& json, const GymSpaces& layouts);
void from_json(const Json& json, GymSpaces& layouts);

}  // namespace reverie
