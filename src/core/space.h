#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/array.h"
#include "core/json.h"

namespace reverie {

/// One named part of an observation or an action.
struct Field {
  DType dtype = DType::kFloat32;
  Shape shape;
  int64_t classes = 0;     // Of a discrete field, whose value is one int64.
  std::vector<float> low;  // An action's bounds, one for each element; an image's range, if known.
  std::vector<float> high;

  static Field discrete(int64_t classes);
  static Field vector(int64_t length);
  static Field bounded(std::vector<float> low, std::vector<float> high);
  static Field image(int64_t height, int64_t width, int64_t channels);

  bool is_discrete() const { return classes > 0; }
  bool is_image() const { return shape.size() == 3; }
  /// Says which choices of the discrete action fields are legal, in the order of their keys.
  bool is_mask() const { return dtype == DType::kBool; }
  /// How many numbers a network sees: discrete fields are fed one-hot.
  int64_t width() const { return is_discrete() ? classes : element_count(shape); }

  bool operator==(const Field&) const = default;
};

using Space = std::map<std::string, Field>;

/// The keys of spaces that have a single part.
inline const std::string kObservation = "observation";
inline const std::string kAction = "action";

struct Spaces {
  Space observation;
  Space action;

  static Spaces of(Field observation, Field action);
  /// From the command line's forms: "3", "64x64x3" or "discrete:16"; "discrete:6" or "box:1".
  static Spaces parse(std::string_view observation, std::string_view action);

  bool operator==(const Spaces&) const = default;
};

/// Zeroed arrays for `rows` values of a space.
Arrays allocate(const Space& space, int64_t rows);
size_t byte_size(const Space& space);
std::string describe(const Field& field);
std::string describe(const Space& space);

void to_json(Json& json, const Spaces& spaces);
void from_json(const Json& json, Spaces& spaces);

}  // namespace reverie
