#include "kernels/softmax.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vec row_max(const float* row, size_t width) {
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  Vec top = all(kLowest);
  across(width, [&](auto at) HWY_ATTR { top = hn::Max(top, at.pad(at.load(row), kLowest)); });
  return hn::MaxOfLanes(Floats(), top);
}

/// Calls `use(at, e^(logit − top))` across a row, and returns the sum of those powers.
HWY_INLINE float exponentiate(const float* logits, size_t width, Vec top, const auto& use) {
  Vec total = all(0);
  across(width, [&](auto at) HWY_ATTR {
    const Vec power = at.pad(exp(at.pad(at.load(logits) - top, 0)), 0);
    use(at, power);
    total += power;
  });
  return sum(total);
}

/// Writes e^(logit − max) to `powers` and returns their sum.
HWY_INLINE float store_powers(const float* logits, size_t width, float* powers) {
  return exponentiate(logits, width, row_max(logits, width),
                      [&](auto at, Vec power) HWY_ATTR { at.store(power, powers); });
}

/// Samples up to kLanes rows at once. Each row gets one lane, because a running sum is serial.
HWY_INLINE void draw(Out probs, const float* uniform, int64_t* classes) {
  const hn::RebindToSigned<Floats> ints;
  const auto rows = hn::Min(hn::Iota(ints, 0), hn::Set(ints, static_cast<int>(probs.count) - 1));
  const auto starts = rows * hn::Set(ints, static_cast<int>(probs.width));
  const Vec threshold = load_first(probs.count, uniform);
  Vec cumulative = all(0);
  auto passed = hn::Zero(ints);
  for (size_t column = 0; column + 1 < probs.width; ++column) {
    cumulative += hn::GatherIndex(Floats(), probs.data + column, starts);
    passed -= hn::VecFromMask(ints, hn::RebindMask(ints, cumulative <= threshold));
  }
  std::array<int32_t, kLanes> drawn{};
  hn::StoreU(passed, ints, drawn.data());
  std::copy_n(drawn.begin(), probs.count, classes);
}

/// Computes the mixed softmax of a few short rows. Each stage runs over all the rows, so that their
/// latencies overlap.
HWY_INLINE void mix_softmax(In logits, float unimix, Out probs) {
  const size_t width = logits.width;
  const Vec floor = all(unimix / static_cast<float>(width));
  if (packs(width)) {
    return across(logits.count * width, [&](auto at) HWY_ATTR {
      const Vec x = at.load(logits.data);
      const Vec powers =
          exp(x - within_rows(x, width, [](Vec a, Vec b) HWY_ATTR { return hn::Max(a, b); }));
      at.store(hn::MulAdd(powers, all(1 - unimix) / row_sums(powers, width), floor), probs.data);
    });
  }
  for (size_t i = 0; i < logits.count; ++i) {
    const Vec top = row_max(logits[i], width);
    across(width, [&](auto at) HWY_ATTR { at.store(at.load(logits[i]) - top, probs[i]); });
  }
  across(logits.count * width,
         [&](auto at) HWY_ATTR { at.store(exp(at.load(probs.data)), probs.data); });
  for (size_t i = 0; i < logits.count; ++i) {
    Vec total = all(0);
    across(width, [&](auto at) HWY_ATTR { total += at.load(probs[i]); });
    const Vec scale = all((1 - unimix) / sum(total));
    across(width, [&](auto at) HWY_ATTR {
      at.store(hn::MulAdd(at.load(probs[i]), scale, floor), probs[i]);
    });
  }
}

void sample(In logits, float unimix, const float* uniform, Out probs, int64_t* classes) {
  constexpr size_t kAtOnce = 4 * kLanes;
  for (size_t begin = 0; begin < logits.count; begin += kAtOnce) {
    const size_t end = std::min(begin + kAtOnce, logits.count);
    mix_softmax(logits.slice(begin, end), unimix, probs.slice(begin, end));
    for (size_t i = begin; i < end; i += kLanes)
      draw(probs.slice(i, std::min(i + kLanes, end)), uniform + i, classes + i);
  }
}

void sample_backward(In probs, float unimix, In dprobs, Out dlogits) {
  const Vec floor = all(unimix / static_cast<float>(probs.width));
  if (packs(probs.width)) {
    return across(probs.count * probs.width, [&](auto at) HWY_ATTR {
      const Vec unmixed = at.load(probs.data) - floor;
      const Vec mean = row_sums(unmixed * at.load(dprobs.data), probs.width) / all(1 - unimix);
      at.store(unmixed * (at.load(dprobs.data) - mean), dlogits.data);
    });
  }
  for (size_t i = 0; i < probs.count; ++i) {
    Vec weighted = all(0);
    across(probs.width, [&](auto at) HWY_ATTR {
      weighted = hn::MulAdd(at.load(probs[i]) - floor, at.load(dprobs[i]), weighted);
    });
    const Vec mean = all(sum(weighted) / (1 - unimix));
    across(probs.width, [&](auto at) HWY_ATTR {
      at.store((at.load(probs[i]) - floor) * (at.load(dprobs[i]) - mean), dlogits[i]);
    });
  }
}

void softmax_mean(In logits, const float* bins, float* means) {
  for (size_t i = 0; i < logits.count; ++i) {
    Vec weighted = all(0);
    const float total = exponentiate(logits[i], logits.width, row_max(logits[i], logits.width),
                                     [&](auto at, Vec power) HWY_ATTR {
                                       weighted = hn::MulAdd(power, at.load(bins), weighted);
                                     });
    means[i] = sum(weighted) / total;
  }
}

void mirrored_mean(In logits, const float* bins, float* means) {
  constexpr size_t kCount = 255;
  std::array<float, kCount> powers{};
  for (size_t i = 0; i < logits.count; ++i) {
    const float total = store_powers(logits[i], kCount, powers.data());
    Vec weighted = all(0);
    for (size_t j = 0; j <= kCount / 2; j += kLanes) {
      const Vec mirrored = hn::Reverse(Floats(), Whole{kCount - kLanes - j}.load(powers.data()));
      weighted = hn::MulAdd(Whole{j}.load(powers.data()) - mirrored, Whole{j}.load(bins), weighted);
    }
    means[i] = sum(weighted) / total;
  }
}

void softmax_mean_backward(In logits, const float* bins, const float* means, const float* dmeans,
                           Out dlogits) {
  for (size_t i = 0; i < logits.count; ++i) {
    const Vec scale = all(dmeans[i] / store_powers(logits[i], logits.width, dlogits[i]));
    const Vec mean = all(means[i]);
    across(logits.width, [&](auto at) HWY_ATTR {
      at.store(at.load(dlogits[i]) * (at.load(bins) - mean) * scale, dlogits[i]);
    });
  }
}

struct Twohot {
  size_t lower;
  float upper_weight;
};

/// Returns the lower of a target's two columns, and the upper column's weight. A NaN position gives
/// valid columns and a NaN weight.
HWY_INLINE Twohot twohot(float position, size_t width) {
  const size_t lower = position > 0 ? std::min(static_cast<size_t>(position), width - 2) : 0;
  return {.lower = lower, .upper_weight = position - static_cast<float>(lower)};
}

void twohot_loss(In logits, In positions, Out losses) {
  for (size_t i = 0; i < logits.count; ++i) {
    const Vec top = row_max(logits[i], logits.width);
    const float log_total =
        std::log(exponentiate(logits[i], logits.width, top, [](auto, Vec) HWY_ATTR {}));
    for (size_t j = 0; j < positions.width; ++j) {
      const auto [lower, weight] = twohot(positions[i][j], logits.width);
      losses[i][j] = log_total + (1 - weight) * (hn::GetLane(top) - logits[i][lower]) +
                     weight * (hn::GetLane(top) - logits[i][lower + 1]);
    }
  }
}

void twohot_loss_backward(In logits, In positions, In dlosses, Out dlogits) {
  for (size_t i = 0; i < logits.count; ++i) {
    float total = 0;
    for (size_t j = 0; j < positions.width; ++j) total += dlosses[i][j];
    const Vec scale = all(total / store_powers(logits[i], logits.width, dlogits[i]));
    across(logits.width,
           [&](auto at) HWY_ATTR { at.store(at.load(dlogits[i]) * scale, dlogits[i]); });
    for (size_t j = 0; j < positions.width; ++j) {
      const auto [lower, weight] = twohot(positions[i][j], logits.width);
      dlogits[i][lower] -= dlosses[i][j] * (1 - weight);
      dlogits[i][lower + 1] -= dlosses[i][j] * weight;
    }
  }
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(sample);
HWY_EXPORT(sample_backward);
HWY_EXPORT(softmax_mean);
HWY_EXPORT(mirrored_mean);
HWY_EXPORT(softmax_mean_backward);
HWY_EXPORT(twohot_loss);
HWY_EXPORT(twohot_loss_backward);

void sample(In logits, float unimix, const float* uniform, Out probs, int64_t* classes) {
  HWY_DYNAMIC_DISPATCH(sample)(logits, unimix, uniform, probs, classes);
}

void sample_backward(In probs, float unimix, In dprobs, Out dlogits) {
  HWY_DYNAMIC_DISPATCH(sample_backward)(probs, unimix, dprobs, dlogits);
}

void softmax_mean(In logits, const float* bins, float* means) {
  HWY_DYNAMIC_DISPATCH(softmax_mean)(logits, bins, means);
}

void mirrored_mean(In logits, const float* bins, float* means) {
  HWY_DYNAMIC_DISPATCH(mirrored_mean)(logits, bins, means);
}

void softmax_mean_backward(In logits, const float* bins, const float* means, const float* dmeans,
                           Out dlogits) {
  HWY_DYNAMIC_DISPATCH(softmax_mean_backward)(logits, bins, means, dmeans, dlogits);
}

void twohot_loss(In logits, In positions, Out losses) {
  HWY_DYNAMIC_DISPATCH(twohot_loss)(logits, positions, losses);
}

void twohot_loss_backward(In logits, In positions, In dlosses, Out dlogits) {
  HWY_DYNAMIC_DISPATCH(twohot_loss_backward)(logits, positions, dlosses, dlogits);
}

}  // namespace reverie::kernels
#endif
