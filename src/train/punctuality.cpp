#include "train/punctuality.h"

#include <algorithm>

namespace reverie {
namespace {

constexpr size_t kLatestActions = 1000;

}  // namespace

void Punctuality::add(const ActionTiming& timing) {
  late_ = late_.value_or(0) + (timing.is_late ? 1 : 0);
  latencies_.push_back(1000 * timing.latency);
  if (latencies_.size() > kLatestActions) latencies_.pop_front();
}

Scalars Punctuality::metrics() const {
  if (latencies_.empty()) return {};
  std::vector<double> sorted(latencies_.begin(), latencies_.end());
  std::ranges::sort(sorted);
  return {{"late_steps", late_.value_or(0)},
          {"latency_ms_median", sorted[sorted.size() / 2]},
          {"latency_ms_p99", sorted[sorted.size() * 99 / 100]},
          {"latency_ms_max", sorted.back()}};
}

}  // namespace reverie
