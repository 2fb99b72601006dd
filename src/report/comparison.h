#pragma once

#include "report/chart.h"
#include "spaces/batch.h"

namespace reverie {

/// What happened, beside what a model made of it. Each array has a row for each step, and a
/// discrete field holds its class.
struct Comparison {
  Space space;
  Arrays truth;
  Arrays model;

  bool has_images() const;
  /// For each step: truth, model and error from left to right, with each image field in a row.
  std::vector<Array> frames() const;
  /// A few of those frames, one under another. Both need images.
  Array sheet() const;
  /// The first elements of each field that is not an image.
  std::vector<Chart> charts() const;

  std::string svg() const;
  /// The animation, if there is one, and the charts, to go in a page.
  std::string html() const;
};

/// The name of one of a dream's outputs: "rewards", "continues" or "observations".
inline std::string dream_key(const std::string& what) { return what + "_dreamed_t0_to_H_BxT"; }

struct StepRange {
  int64_t first;
  int64_t count;
};

/// Sets `steps` of the batch's first row beside a dream's observations and rewards, from its start.
/// What the dream lacks is left out.
Comparison compare(const Spaces& spaces, const Batch& batch, const Arrays& dream, StepRange steps);

/// One value of an image field as uint8 [height, width, 3]. Unless it has three channels, it is
/// grey.
Array as_picture(const Array& image, const Field& field);

}  // namespace reverie
