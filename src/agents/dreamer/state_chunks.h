#pragma once

#include <algorithm>

#include "agents/dreamer/state.h"

namespace reverie::dreamer {

/// The states of imagined rollouts, concatenated so that a head can process many steps in one call.
/// A GPU takes all steps at once. A CPU takes chunks that are large enough to be worth a call, and
/// small enough to stay in cache.
class StateChunks {
 public:
  explicit StateChunks(std::span<const State> states)
      : dreams_(states[0].h.size(0)), first_(states.front()), last_(states.back()) {
    const int64_t horizon = std::ssize(states) - 1;
    if (!first_.h.is_cpu()) {
      const State all = cat(states);
      before_last_ = {all.rows(0, horizon * dreams_)};
      after_first_ = {all.rows(dreams_, horizon * dreams_)};
      return;
    }
    const int64_t steps = std::max<int64_t>(1, kRows / dreams_);
    before_last_ = {first_};
    for (int64_t t = 1; t < horizon; t += steps) {
      after_first_.push_back(cat(states.subspan(t, std::min(steps, horizon - t))));
      before_last_.push_back(after_first_.back());
    }
    after_first_.push_back(last_);
  }

  /// Returns `head(state)` at steps 1 to H, as [H, N, ...].
  Tensor after_first(const auto& head) const { return apply(after_first_, head); }
  /// Returns `head(state)` at steps 0 to H − 1, as [H, N, ...].
  Tensor before_last(const auto& head) const { return apply(before_last_, head); }

  const State& first() const { return first_; }
  const State& last() const { return last_; }

 private:
  static constexpr int64_t kRows = 1024;

  Tensor apply(std::span<const State> pieces, const auto& head) const {
    std::vector<Tensor> outputs;
    for (const State& piece : pieces) outputs.push_back(head(piece));
    return nn::join_rows(outputs).unflatten(0, {-1, dreams_});
  }

  int64_t dreams_;
  State first_;
  State last_;
  std::vector<State> after_first_;
  std::vector<State> before_last_;
};

}  // namespace reverie::dreamer
