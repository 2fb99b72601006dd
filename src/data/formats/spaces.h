#pragma once

#include "spaces/gym_space.h"

/// Converts spaces from and to the forms that other projects store. The readers throw InputError on
/// failure, and skip parts that are not numeric. `root` is the key for a space with a single leaf.
namespace reverie::data {

/// Parses a space from the JSON text that Minari stores.
GymSpace from_minari_space(const std::string& text, const std::string& root);
std::string to_minari_space(const GymSpace& layout, const std::string& root);

/// Parses a space from the map that an RLlib episode stores.
GymSpace from_rllib_space(const Json& space, const std::string& root);

/// The Dicts and Tuples that a layout's paths imply.
struct Tree {
  /// Builds the tree of all keys in `layout`.
  Tree(const GymSpace& layout, const std::string& root);
  explicit Tree(std::string own_name) : name(std::move(own_name)) {}

  std::string name;
  std::string key;  // A leaf's whole path.
  std::vector<Tree> children;

  /// Returns whether the children are named 0, 1 and so on, which makes this node a Tuple.
  bool is_tuple() const;
};

}  // namespace reverie::data
