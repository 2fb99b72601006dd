#pragma once

#include "spaces/gym_space.h"

/// Converts between Gymnasium's values and an agent's fields. The first axis of each array is the
/// batch axis.
namespace reverie {

/// An action bound of this size or more is treated as a placeholder for "unbounded".
constexpr double kPlaceholderBound = 1e8;

/// Replaces infinite and placeholder bounds with `action_bounds`. If there are no such bounds,
/// `action_bounds` narrows the existing ones. Throws InputError if `action_bounds` is needed but
/// not set, or is set but cannot be applied.
GymSpace bounded(GymSpace action, const std::optional<std::pair<double, double>>& action_bounds);

/// Sets how each leaf of an observation is read (as a vector, an image and so on): as `obs_keys`
/// says, or else by the leaf's name, kind and shape.
void choose_readings(GymSpace& layout, const std::map<std::string, std::string>& choices,
                     int64_t least_image_values);
/// Returns the agent's spaces. Throws InputError if a leaf cannot be read as its `reading` says.
Spaces spaces_of(const GymSpaces& layouts);
GymSpaces without_ignored(GymSpaces layouts);

/// One of the fields that a leaf is read as.
struct FieldSource {
  std::string key;
  Field field;
  Shape order;  // The index in the leaf of each element. Empty if the order is the same.
};

std::vector<FieldSource> fields_of(const std::string& key, const GymLeaf& leaf);

Arrays to_fields(const GymSpace& layout, const Arrays& values);
Arrays from_fields(const GymSpace& layout, const Arrays& fields);

/// Converts continuous actions between [−1, 1] and their bounds, and optionally clips them.
struct ActionConversion {
  bool from_normalized;
  bool to_normalized;
  bool clip;

  void operator()(const GymSpace& layout, Arrays& actions) const;
};

}  // namespace reverie
