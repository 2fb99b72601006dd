#pragma once

#include "base/slice.h"
#include "nn/tensor.h"
#include "spaces/scaling.h"
#include "spaces/space.h"

namespace reverie::nn {

/// Observations in N rows, as the networks see them.
struct Observations {
  Tensor vector;               // [N, O]: every field but the images, joined. Undefined if none.
  std::vector<Tensor> images;  // Each [N, height, width, channels], mostly in [0, 1].
  Tensor mask;                 // [N, choices] bool: the legal discrete actions, if that is given.

  Observations first_rows(int64_t count) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("images", images);
    part("mask", mask);
  }
};

/// The length of Observations::vector, and the fields of Observations::images.
int64_t vector_width(const Space& space);
std::vector<Field> image_fields(const Space& space);
/// Where each discrete field lies in Observations::vector.
std::vector<Slice> class_columns(const Space& space);

/// Whether measurements are standardised, and by what.
enum class Statistics : uint8_t { kNone, kFixed, kRunning };

/// Converts between an environment's observations and the networks'.
class ObservationScale {
 public:
  ObservationScale(Space space, Scaling scaling, Statistics statistics);

  /// Fits the statistics, if there are any.
  void calibrate(const Arrays& typical);

  /// Moves running statistics and the images' peaks towards those of all learners' `observations`.
  void follow(const NamedTensors& observations);

  Observations to_model(const Arrays& observations) const {
    return to_model(to_tensors(observations));
  }
  Observations to_model(const NamedTensors& observations) const;
  /// A discrete field comes back as its one-hot vector. Images that were not decoded are left out.
  NamedTensors from_model(const Observations& decoded) const;

  const Space& space() const { return space_; }
  NamedTensors state() const;

 private:
  /// Joins the fields that are not images, unscaled.
  Tensor joined(const NamedTensors& observations) const;
  /// `changed`, but `original` in the columns that symlog spares.
  Tensor sparing(const Tensor& original, const Tensor& changed) const;
  /// The brightest pixel, as a share of the image's range.
  Tensor peak(const NamedTensors& observations, const std::string& key) const;

  Space space_;
  Scaling scaling_;
  Statistics statistics_;
  NamedTensors peaks_;  // The highest so far, of each image that is brightened.
  Tensor mean_;         // Both undefined unless observations are standardised.
  Tensor deviation_;
  Tensor is_measured_;  // The columns that they apply to.
  Tensor is_spared_;    // Undefined if no column is.
};

}  // namespace reverie::nn
