#pragma once

#include "base/slice.h"
#include "nn/tensor.h"
#include "spaces/scaling.h"
#include "spaces/space.h"

namespace reverie::nn {

/// Observations in N rows, as the networks see them.
struct Observations {
  Tensor vector;               // [N, O]: all fields but images, concatenated. Undefined if none.
  std::vector<Tensor> images;  // Each [N, height, width, channels], mostly in [0, 1].
  Tensor mask;                 // [N, choices] bool: the legal discrete actions. May be undefined.

  Observations first_rows(int64_t count) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("images", images);
    part("mask", mask);
  }
};

/// Returns the width of `Observations::vector`.
int64_t vector_width(const Space& space);
/// Returns the fields of `Observations::images`.
std::vector<Field> image_fields(const Space& space);
/// Returns the columns of each discrete field in `Observations::vector`.
std::vector<Slice> class_columns(const Space& space);

/// How float vector observations are standardised: not at all, by statistics that are fitted once,
/// or by running statistics.
enum class Statistics : uint8_t { kNone, kFixed, kRunning };

/// Converts observations between the environment's form and the networks' form.
class ObservationScale {
 public:
  ObservationScale(Space space, Scaling scaling, Statistics statistics);

  /// Fits the statistics and the images' peak brightness, where used, to typical observations.
  void calibrate(const Arrays& typical);

  /// Updates the running statistics and the images' peak brightness with all learners'
  /// `observations`.
  void follow(const NamedTensors& observations);

  Observations to_model(const Arrays& observations) const {
    return to_model(to_tensors(observations));
  }
  Observations to_model(const NamedTensors& observations) const;
  /// Converts decoded observations back to the environment's units. A discrete field stays a
  /// one-hot vector. Images that were not decoded are left out.
  NamedTensors from_model(const Observations& decoded) const;

  const Space& space() const { return space_; }
  NamedTensors state() const;

 private:
  /// Concatenates the fields that are not images, without scaling them.
  Tensor joined(const NamedTensors& observations) const;
  /// Returns `changed`, with the values of `original` in the columns that are exempt from symlog.
  Tensor sparing(const Tensor& original, const Tensor& changed) const;
  /// Returns the brightest pixel, as a fraction of the image's range.
  Tensor peak(const NamedTensors& observations, const std::string& key) const;

  Space space_;
  Scaling scaling_;
  Statistics statistics_;
  NamedTensors peaks_;  // The highest peak so far of each image that is brightened.
  Tensor mean_;         // This and `deviation_` are undefined without standardisation.
  Tensor deviation_;
  Tensor is_measured_;  // The columns that are standardised.
  Tensor is_spared_;    // The columns that are exempt from symlog. Undefined if none.
};

}  // namespace reverie::nn
