#include "deploy/runner.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/matmul.h"
#include "kernels/norm.h"
#include "kernels/tanh.h"

namespace reverie::deploy {
namespace {

using Values = std::span<const float>;

template <class T>
kernels::Rows<T> rows_of(std::span<T> values, int64_t width) {
  return {
      .data = values.data(), .count = values.size() / width, .width = static_cast<size_t>(width)};
}

float normal(Rng& rng) {
  const double radius = std::sqrt(-2 * std::log(1 - rng.uniform()));
  return static_cast<float>(radius * std::cos(2 * std::numbers::pi * rng.uniform()));
}

int64_t draw_class(Values probs, Rng& rng) {
  float left = static_cast<float>(rng.uniform()) * kDrawScale *
               std::accumulate(probs.begin(), probs.end(), 0.0F);
  int64_t last_possible = 0;
  for (int64_t i = 0; i < std::ssize(probs) && left >= 0; ++i) {
    if (probs[i] > 0) last_possible = i;
    left -= probs[i];
  }
  return last_possible;
}

void softmax_row(Values x, std::span<float> out) {
  const float peak = std::ranges::max(x);
  std::ranges::transform(x, out.begin(), [&](float value) { return std::exp(value - peak); });
  const float scale = 1 / std::accumulate(out.begin(), out.end(), 0.0F);
  for (float& value : out) value *= scale;
}

void pool_pixels(Values x, const Shape& pooled, std::span<float> out) {
  const int64_t channels = pooled[2];
  const int64_t row = 2 * pooled[1] * channels;
  for (int64_t pixel = 0; pixel < pooled[0] * pooled[1]; ++pixel) {
    const Values from = x.subspan(2 * (pixel / pooled[1] * row + pixel % pooled[1] * channels));
    for (int64_t c = 0; c < channels; ++c) {
      out[pixel * channels + c] =
          std::max({from[c], from[c + channels], from[c + row], from[c + row + channels]});
    }
  }
}

}  // namespace

Runner::Runner(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {
  for (const Node& node : graph_->nodes)
    values_.emplace_back(node.op == Op::kConstant ? 0 : element_count(node.shape));
}

Values Runner::values(size_t node) const {
  return values_[node].empty() ? graph_->nodes[node].constant.values<float>() : values_[node];
}

void Runner::run(Rng& rng) {
  for (size_t i = 0; i < values_.size(); ++i) {
    if (!graph_->nodes[i].inputs.empty()) compute(graph_->nodes[i], values_[i], rng);
  }
}

void Runner::compute(const Node& node, std::span<float> out, Rng& rng) {
  const auto in = [&](size_t i) { return values(node.inputs[i]); };
  const Values x = in(0);
  const Shape& x_shape = graph_->nodes[node.inputs[0]].shape;
  const auto each = [&](auto f) { std::ranges::transform(x, out.begin(), f); };
  const auto pairs = [&](auto f) {
    const Values y = in(1);
    for (size_t i = 0; i < out.size(); ++i) out[i] = f(x[i], y[y.size() == 1 ? 0 : i]);
  };
  const auto each_row = [&](auto f) {
    const size_t from = x_shape.back();
    const size_t to = node.shape.back();
    for (size_t i = 0; i < x.size() / from; ++i)
      f(x.subspan(i * from, from), out.subspan(i * to, to));
  };
  const auto reduce = [&](auto f) {
    each_row([&](Values row, std::span<float> result) { result[0] = static_cast<float>(f(row)); });
  };
  const auto norm = [&] {
    const bool is_rms = node.op == Op::kRmsSilu;
    return kernels::Norm{.gain = in(1).data(),
                         .shift = in(2).data(),
                         .epsilon = is_rms ? kRmsEpsilon : kNormEpsilon,
                         .is_rms = is_rms};
  };

  // clang-format off
  switch (node.op) {
    case Op::kInput:
    case Op::kConstant: return;
    case Op::kNormal:   return each([&](float) { return normal(rng); });
    case Op::kAdd:      return pairs(std::plus());
    case Op::kSub:      return pairs(std::minus());
    case Op::kMul:      return pairs(std::multiplies());
    case Op::kDiv:      return pairs(std::divides());
    case Op::kMax:      return pairs(std::ranges::max);
    case Op::kMin:      return pairs(std::ranges::min);
    case Op::kAbs:      return each([](float a) { return std::abs(a); });
    case Op::kExp:      return each([](float a) { return std::exp(a); });
    case Op::kLog:      return each([](float a) { return std::log(a); });
    case Op::kRelu:     return each([](float a) { return std::max(a, 0.0F); });
    case Op::kRound:    return each([](float a) { return std::nearbyint(a); });
    case Op::kSigmoid:  return each([](float a) { return 1 / (1 + std::exp(-a)); });
    case Op::kSign:     return each([](float a) { return std::copysign(a != 0 ? 1.0F : 0.0F, a); });
    case Op::kTanh:     return kernels::tanh_values(x.size(), x.data(), out.data());
    case Op::kReshape:  return each(std::identity());
    case Op::kSoftmax:  return each_row(softmax_row);
    case Op::kPeak:     return reduce(std::ranges::max);
    case Op::kDraw:     return reduce([&](Values probs) { return draw_class(probs, rng); });
    case Op::kConvolve: return convolve(node, out);
    case Op::kPool:     return pool_pixels(x, node.shape, out);
    // clang-format on
    case Op::kArgMax:
      return reduce([](Values row) { return std::ranges::max_element(row) - row.begin(); });
    case Op::kOneHot:
      return each_row([](Values chosen, std::span<float> row) {
        for (size_t i = 0; i < row.size(); ++i) row[i] = static_cast<float>(i) == chosen[0] ? 1 : 0;
      });
    case Op::kNormSilu:
    case Op::kRmsSilu:
      return kernels::norm_silu(rows_of(x, x_shape.back()), norm(), rows_of(out, x_shape.back()));
    case Op::kGruGate:
      return kernels::gru_gate(rows_of(x, std::ssize(x)), norm(), rows_of(in(3), std::ssize(out)),
                               rows_of(out, std::ssize(out)));
    case Op::kProduct:
      return kernels::multiply_row(x.data(), rows_of(in(1), std::ssize(out)), out.data());
    case Op::kTake:
      std::ranges::transform(node.places, out.begin(), [&](int64_t place) { return x[place]; });
      return;
    case Op::kJoin:
      for (auto next = out.begin(); const size_t part : node.inputs)
        next = std::ranges::copy(values(part), next).out;
      return;
    case Op::kSelect:
      std::ranges::copy(in(x[0] != 0 ? 1 : 2), out.begin());
      return;
  }
}

/// Computes each output row with one matmul of its pixels' patches and the kernel.
void Runner::convolve(const Node& node, std::span<float> out) {
  const Values x = values(node.inputs[0]);
  const Shape& from = graph_->nodes[node.inputs[0]].shape;
  const int64_t channels = from[2];
  const int64_t columns = node.shape[1];
  const auto outputs = static_cast<size_t>(node.shape[2]);
  const int64_t side = graph_->nodes[node.inputs[1]].shape[0];
  const int64_t stride = node.places[0];
  const int64_t padding = node.places[1];
  const size_t depth = side * side * channels;
  for (int64_t row = 0; row < node.shape[0]; ++row) {
    patches_.assign(columns * depth, 0);
    for (int64_t tap = 0; tap < columns * side * side; ++tap) {
      const int64_t down = stride * row - padding + tap / side % side;
      const int64_t across = stride * (tap / (side * side)) - padding + tap % side;
      if (down < 0 || down >= from[0] || across < 0 || across >= from[1]) continue;
      std::copy_n(&x[(down * from[1] + across) * channels], channels, &patches_[tap * channels]);
    }
    kernels::matmul(
        {.a = {.data = patches_.data(), .row_stride = depth, .column_stride = 1},
         .b = {.data = values(node.inputs[1]).data(), .row_stride = outputs, .column_stride = 1},
         .depth = depth,
         .out = rows_of(out.subspan(row * columns * outputs, columns * outputs), node.shape[2]),
         .add = false},
        0, outputs);
  }
}

}  // namespace reverie::deploy
