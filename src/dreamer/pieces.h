#pragma once

#include <algorithm>

#include "dreamer/state.h"

namespace reverie::dreamer {

/// A dream's states, joined into pieces that are large enough to repay a call, and small enough to
/// stay in cache.
class Pieces {
 public:
  explicit Pieces(std::span<const State> states) : dreams_(states[0].h.size(0)) {
    const size_t steps = std::max<int64_t>(1, kRows / dreams_);
    const size_t horizon = states.size() - 1;
    pieces_.push_back(states.front());  // Alone, since it has no probabilities to join.
    for (size_t t = 1; t < horizon; t += steps)
      pieces_.push_back(cat(states.subspan(t, std::min(steps, horizon - t))));
    pieces_.push_back(states.back());
  }

  /// `head(state)` at steps 1 to H, or at 0 to H − 1, as [H, N, ...].
  Tensor after_first(const auto& head) const { return apply(std::span(pieces_).subspan(1), head); }
  Tensor before_last(const auto& head) const {
    return apply(std::span(pieces_).first(pieces_.size() - 1), head);
  }

  const State& first() const { return pieces_.front(); }
  const State& last() const { return pieces_.back(); }

 private:
  static constexpr int64_t kRows = 1024;

  Tensor apply(std::span<const State> pieces, const auto& head) const {
    std::vector<Tensor> outputs;
    for (const State& piece : pieces) outputs.push_back(head(piece));
    return at::cat(outputs).unflatten(0, {-1, dreams_});
  }

  int64_t dreams_;
  std::vector<State> pieces_;
};

}  // namespace reverie::dreamer
