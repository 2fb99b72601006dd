#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>

#include "base/rows.h"
#include "train/batch_source.h"

namespace reverie {
namespace {

/// Samples batches from recorded data. A batch depends only on the seed and the update's number, so
/// batches can be prefetched.
class OfflineSource final : public BatchSource {
 public:
  OfflineSource(const Plan& plan, const data::Episodes& episodes)
      : config_(plan.config), learner_(plan.group.rank()), episodes_(episodes) {}

  std::optional<int64_t> advance(const Counters& /*counters*/) override {
    const int64_t epoch = (episodes_.steps() + config_.batch_slots() - 1) / config_.batch_slots();
    return config_.data.updates_per_iteration.value_or(epoch);
  }

  Batch batch(const Counters& counters) override {
    const auto launch =
        config_.data.prefetch_batches > 0 ? std::launch::async : std::launch::deferred;
    while (std::ssize(ahead_) <= config_.data.prefetch_batches) {
      ahead_.push_back(std::async(launch, [this, update = counters.updates + std::ssize(ahead_)] {
        return episodes_.batch(config_, update, learner_);
      }));
    }
    Batch next = ahead_.front().get();
    ahead_.pop_front();
    if (config_.batch().draw != Draw::kLanes) return next;
    lanes_ = data::lanes_in(config_, counters.updates, learner_);
    if (states_.size() > 0) next.previous_state = take_rows(states_, lanes_);
    return next;
  }

  void note_update(const Agent& agent) override {
    if (lanes_.empty()) return;
    const Array ended = agent.states();
    if (states_.size() == 0) states_ = Array(ended.dtype(), {lane_count(), ended.shape()[1]});
    for (int64_t row = 0; const int64_t lane : lanes_)
      std::ranges::copy(ended.row(row++), states_.row(lane).begin());
  }

  /// Saves or restores each lane's recurrent state. With another batch shape the lanes cover other
  /// steps, so they start from the initial state.
  void serialize(const Archive& archive, Counters& /*counters*/) override {
    const BatchSpec spec = config_.batch();
    const std::string name =
        fmt::format("{}_of_{}_with_{}x{}", learner_, config_.learners(), spec.rows, spec.steps);
    Arrays kept;
    if (states_.size() > 0) kept[name] = states_;
    archive("lanes", kept);
    if (kept.contains(name) && kept[name].rows() == lane_count()) states_ = kept[name];
  }

  CalibrationBatch calibration_batch(int64_t most) const override {
    return episodes_.calibration_batch(most);
  }

  Scalars metrics(const Counters& counters) const override {
    return {{"trained_steps", counters.trained_steps},
            {"epochs", counters.trained_steps / static_cast<double>(episodes_.steps())}};
  }

 private:
  int64_t lane_count() const { return episodes_.spec.rows * data::kLanesOfARow; }

  const Config& config_;
  int64_t learner_;
  const data::Episodes& episodes_;
  std::deque<std::future<Batch>> ahead_;
  Shape lanes_;   // The lane of each sequence in the latest batch.
  Array states_;  // The recurrent state at the end of each lane's latest sequence.
};

}  // namespace

std::unique_ptr<BatchSource> offline_source(const Plan& plan, const data::Episodes& episodes) {
  return std::make_unique<OfflineSource>(plan, episodes);
}

}  // namespace reverie
