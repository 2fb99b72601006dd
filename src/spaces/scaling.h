#pragma once

#include <algorithm>
#include <utility>

#include "reverie/env.h"

namespace reverie {

/// How observations are scaled for the networks.
struct Scaling {
  bool knows_range(const Field& image) const {
    return pixel_range || image.dtype == DType::kUint8 || !image.low.empty();
  }

  /// Returns whether symlog is applied to a field. If `symlog` is unset, it is applied to
  /// everything except images with a known range.
  bool squashes(const Field& field) const {
    return symlog.value_or(!field.is_image() || !knows_range(field));
  }

  /// Returns whether a field is brightened. Only an image that is scaled by its own bounds can be.
  bool brightens_field(const Field& field) const {
    return brightens && field.is_image() && !pixel_range && knows_range(field) && !squashes(field);
  }
  bool brightens_any(const Space& space) const {
    return std::ranges::any_of(space, [&](auto& entry) { return brightens_field(entry.second); });
  }

  /// Returns an image's value for black, and the distance from black to white.
  std::pair<float, float> range_of(const Field& image) const {
    if (pixel_range) return {pixel_range->first, pixel_range->second - pixel_range->first};
    if (!image.low.empty()) return {image.low[0], image.high[0] - image.low[0]};
    return {0, image.dtype == DType::kUint8 ? 255 : 1};
  }

  std::optional<bool> symlog;
  std::optional<std::pair<double, double>> pixel_range;
  bool spares_classes = false;  // Leaves the one-hot vectors of discrete fields unscaled.
  bool brightens = false;       // Scales images so that the brightest pixel so far is white.
};

}  // namespace reverie
