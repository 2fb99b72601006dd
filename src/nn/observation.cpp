#include "nn/observation.h"

#include "nn/ops/categorical.h"
#include "nn/ops/twohot.h"
#include "nn/runtime/device.h"

namespace reverie::nn {
namespace {

constexpr double kFollowingRate = 0.01;
constexpr double kLeastPeak = 1.0 / 255;

bool is_measurement(const Field& field) {
  return !field.is_image() && field.dtype == DType::kFloat32;
}

/// Returns which elements vary. A constant element has no standard deviation to divide by.
Tensor has_moved(const Tensor& mean, const Tensor& deviation) {
  return deviation > 1e-6 * (1 + mean.abs());
}

}  // namespace

Observations Observations::first_rows(int64_t count) const {
  const auto head = [&](const Tensor& x) { return x.defined() ? x.slice(0, 0, count) : x; };
  Observations rows{.vector = head(vector), .mask = head(mask)};
  for (const Tensor& image : images) rows.images.push_back(head(image));
  return rows;
}

int64_t vector_width(const Space& space) {
  int64_t width = 0;
  for (const auto& [key, field] : space) width += field.is_image() ? 0 : field.width();
  return width;
}

std::vector<Field> image_fields(const Space& space) {
  std::vector<Field> images;
  for (const auto& [key, field] : space) {
    if (field.is_image()) images.push_back(field);
  }
  return images;
}

std::vector<Slice> class_columns(const Space& space) {
  std::vector<Slice> columns;
  for (int64_t at = 0; const auto& [key, field] : space) {
    if (field.is_discrete()) columns.push_back({.first = at, .count = field.width()});
    at += field.is_image() ? 0 : field.width();
  }
  return columns;
}

ObservationScale::ObservationScale(Space space, Scaling scaling, Statistics statistics)
    : space_(std::move(space)), scaling_(std::move(scaling)), statistics_(statistics) {
  for (const auto& [key, field] : space_) {
    if (scaling_.brightens_field(field)) peaks_[key] = at::ones({}, floats());
  }
  if (statistics != Statistics::kNone &&
      std::ranges::any_of(space_, [](auto& entry) { return is_measurement(entry.second); })) {
    mean_ = at::zeros({vector_width(space_)}, floats());
    deviation_ = at::full({vector_width(space_)}, 1, floats());
    is_measured_ = at::zeros({vector_width(space_)}, floats().dtype(at::kBool));
    for (int64_t at = 0; const auto& [key, field] : space_) {
      if (is_measurement(field)) is_measured_.narrow(0, at, field.width()).fill_(true);
      at += field.is_image() ? 0 : field.width();
    }
  }
  if (const std::vector<Slice> spared = class_columns(space_);
      scaling_.spares_classes && !spared.empty()) {
    is_spared_ = at::zeros({vector_width(space_)}, floats().dtype(at::kBool));
    for (const auto [first, count] : spared) is_spared_.narrow(0, first, count).fill_(true);
  }
}

Tensor ObservationScale::sparing(const Tensor& original, const Tensor& changed) const {
  return is_spared_.defined() ? at::where(is_spared_, original, changed) : changed;
}

Tensor ObservationScale::joined(const NamedTensors& observations) const {
  std::vector<Tensor> parts;
  for (const auto& [key, field] : space_) {
    if (field.is_image()) continue;
    const Tensor& x = observations.at(key);
    parts.push_back(field.is_discrete() ? nn::one_hot(x, field.classes) : x.to(at::kFloat));
  }
  return parts.empty() ? Tensor() : at::cat(parts, 1);
}

Tensor ObservationScale::peak(const NamedTensors& observations, const std::string& key) const {
  const auto [black, range] = scaling_.range_of(space_.at(key));
  const Tensor brightest = observations.at(key).max().to(at::kFloat);
  return ((brightest - black) / range).nan_to_num().clamp(kLeastPeak, 1);
}

void ObservationScale::calibrate(const Arrays& typical) {
  if (peaks_.empty() && !mean_.defined()) return;
  const NamedTensors observations = to_tensors(typical);
  for (const auto& [key, highest] : peaks_) highest.copy_(peak(observations, key));
  if (!mean_.defined()) return;
  const Tensor x = joined(observations);
  const Tensor mean = x.mean(0);
  const Tensor deviation = (x - mean).square().mean(0).sqrt();
  mean_.copy_(at::where(is_measured_, mean, 0));
  deviation_.copy_(at::where(is_measured_ & has_moved(mean, deviation), deviation, 1));
}

void ObservationScale::follow(const NamedTensors& observations) {
  for (const auto& [key, highest] : peaks_)
    highest.clamp_min_(pool_over_learners(peak(observations, key)).max());
  if (statistics_ != Statistics::kRunning || !mean_.defined()) return;
  const Tensor x = joined(observations);
  const Tensor mean = average_over_learners(x.mean(0));
  const Tensor variance = average_over_learners((x - mean).square().mean(0));
  const Tensor follows = is_measured_ & variance.isfinite();
  mean_.copy_(at::where(follows, mean_.lerp(mean, kFollowingRate), mean_));
  deviation_.copy_(at::where(follows & has_moved(mean, variance.sqrt()),
                             deviation_.square().lerp(variance, kFollowingRate).sqrt(),
                             deviation_));
}

Observations ObservationScale::to_model(const NamedTensors& observations) const {
  Observations seen{.vector = joined(observations)};
  if (mean_.defined()) seen.vector = (seen.vector - mean_) / deviation_;
  if (seen.vector.defined() && scaling_.squashes({}))
    seen.vector = sparing(seen.vector, symlog(seen.vector));
  for (const auto& [key, field] : space_) {
    if (field.is_mask()) seen.mask = observations.at(key);
    if (!field.is_image()) continue;
    const auto [black, range] = scaling_.range_of(field);
    const Tensor x = observations.at(key).to(at::kFloat, /*non_blocking=*/false, /*copy=*/true);
    x.sub_(black).div_(range);
    if (peaks_.contains(key)) x.div_(peaks_.at(key)).clamp_(-1, 1);
    seen.images.push_back(scaling_.squashes(field) ? symlog(x) : x);
  }
  return seen;
}

NamedTensors ObservationScale::from_model(const Observations& decoded) const {
  Tensor vector = decoded.vector;
  if (vector.defined() && scaling_.squashes({})) vector = sparing(vector, symexp(vector));
  if (mean_.defined()) vector = vector * deviation_ + mean_;

  NamedTensors fields;
  auto image = decoded.images.begin();
  int64_t at = 0;
  for (const auto& [key, field] : space_) {
    if (field.is_image()) {
      if (decoded.images.empty()) continue;
      const auto [black, range] = scaling_.range_of(field);
      Tensor x = scaling_.squashes(field) ? symexp(*image) : *image;
      if (peaks_.contains(key)) x = x * peaks_.at(key);
      x = x * range + black;
      fields[key] = field.dtype == DType::kUint8 ? x.round().clamp(0, 255).to(at::kByte) : x;
      ++image;
    } else {
      fields[key] = field.is_mask() ? decoded.mask : vector.narrow(1, at, field.width());
      at += field.width();
    }
  }
  return fields;
}

NamedTensors ObservationScale::state() const {
  NamedTensors state;
  if (mean_.defined()) state = {{"observation.mean", mean_}, {"observation.deviation", deviation_}};
  for (const auto& [key, highest] : peaks_) state["observation.peak." + key] = highest;
  return state;
}

}  // namespace reverie::nn
