#pragma once

#include "spaces/gym_space.h"

/// Spaces as other projects store them. The readers throw InputError, and leave out parts that are
/// not numbers. `root` is the key for a lone leaf.
namespace reverie::data {

/// From the JSON text that Minari keeps.
GymSpace from_minari_space(const std::string& text, const std::string& root);
std::string to_minari_space(const GymSpace& layout, const std::string& root);

/// From the map in one of RLlib's episodes.
GymSpace from_rllib_space(const Json& space, const std::string& root);

/// The Dicts and Tuples that a layout's paths imply.
struct Tree {
  /// Of all the keys.
  Tree(const GymSpace& layout, const std::string& root);
  explicit Tree(std::string own_name) : name(std::move(own_name)) {}

  std::string name;
  std::string key;  // A leaf's whole path.
  std::vector<Tree> children;

  /// Children called 0, 1 and so on make a Tuple.
  bool is_tuple() const;
};

}  // namespace reverie::data
