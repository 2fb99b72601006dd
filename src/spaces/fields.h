#pragma once

#include "spaces/gym_space.h"

/// Between values as Gymnasium has them and an agent's fields. Arrays have a first axis of rows.
namespace reverie {

/// No action is meant to reach this.
constexpr double kPlaceholderBound = 1e8;

/// With `action_bounds` in place of the bounds that are infinite or mere placeholders; if there are
/// none, it narrows the others. Throws InputError if it is needed, or cannot apply.
GymSpace bounded(GymSpace action, const std::optional<std::pair<double, double>>& action_bounds);

/// Gives each leaf of an observation its usual reading, or the one that `obs_keys` chooses.
void choose_readings(GymSpace& layout, const std::map<std::string, std::string>& choices,
                     int64_t least_image_values);
/// Throws InputError for a reading that does not suit its leaf.
Spaces spaces_of(const GymSpaces& layouts);
GymSpaces without_ignored(GymSpaces layouts);

/// One of the fields that a leaf is read as.
struct FieldSource {
  std::string key;
  Field field;
  Shape order;  // Where in the leaf each of the field's elements lies; empty if they lie in order.
};

std::vector<FieldSource> fields_of(const std::string& key, const GymLeaf& leaf);

Arrays to_fields(const GymSpace& layout, const Arrays& values);
Arrays from_fields(const GymSpace& layout, const Arrays& fields);

/// Moves continuous actions between [−1, 1] and their bounds, and may clip them to those.
struct ActionConversion {
  bool from_normalized;
  bool to_normalized;
  bool clip;

  void operator()(const GymSpace& layout, Arrays& actions) const;
};

}  // namespace reverie
