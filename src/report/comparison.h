#pragma once

#include "report/chart.h"
#include "spaces/batch.h"

namespace reverie {

/// Real steps and a model's predictions of them. Each array has a row for each step. A discrete
/// field holds its value's index.
struct Comparison {
  Space space;
  Arrays truth;
  Arrays model;

  bool has_images() const;
  /// Returns a picture for each step: truth, model and error from left to right, with a row for
  /// each image field.
  std::vector<Array> frames() const;
  /// Returns a few of the frames, stacked vertically. Needs `has_images()`.
  Array sheet() const;
  /// Returns charts of the first few elements of each field that is not an image.
  std::vector<Chart> charts() const;

  std::string svg() const;
  /// Returns HTML with the animation, if there is one, and the charts.
  std::string html() const;
};

/// Returns the key of one of a dream's outputs: "rewards", "continues" or "observations".
inline std::string dream_key(const std::string& what) { return what + "_dreamed_t0_to_H_BxT"; }

struct StepRange {
  int64_t first;
  int64_t count;
};

/// Compares `steps` of the batch's first sequence with a dream's observations and rewards, from the
/// dream's first step. Leaves out the fields that the dream lacks.
Comparison compare(const Spaces& spaces, const Batch& batch, const Arrays& dream, StepRange steps);

/// Converts one image to uint8 [height, width, 3]. The result is grey unless the field has three
/// channels.
Array as_picture(const Array& image, const Field& field);

}  // namespace reverie
