#include <deque>
#include <future>

#include "train/batch_source.h"

namespace reverie {
namespace {

/// A batch depends only on the seed and its update's number, so it can be drawn at any time.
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
    return next;
  }

  CalibrationBatch calibration_batch(int64_t most) const override {
    return episodes_.calibration_batch(most);
  }

  Scalars metrics(const Counters& counters) const override {
    return {{"trained_steps", counters.trained_steps},
            {"epochs", counters.trained_steps / static_cast<double>(episodes_.steps())}};
  }

 private:
  const Config& config_;
  int64_t learner_;
  const data::Episodes& episodes_;
  std::deque<std::future<Batch>> ahead_;
};

}  // namespace

std::unique_ptr<BatchSource> offline_source(const Plan& plan, const data::Episodes& episodes) {
  return std::make_unique<OfflineSource>(plan, episodes);
}

}  // namespace reverie
