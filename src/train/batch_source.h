#pragma once

#include <functional>

#include "checkpoint/counters.h"
#include "data/dataset.h"
#include "train/plan.h"

namespace reverie {

/// Where one learner's share of the batches comes from. All learners call `advance`, `finish`,
/// `calibration_batch` and `metrics` together, and get the same answers.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  /// Gathers the next iteration's experience, and returns how many updates that earns. Nothing
  /// means that no iteration can begin yet.
  virtual std::optional<int64_t> advance(const Counters& counters) = 0;
  /// Ends any gathering that went on beside the updates. Only then may the source be serialized.
  virtual void finish() {}
  /// The run is ending, so gathering stops even if it is in real time.
  virtual void halt() {}
  /// For the update after `counters.updates`.
  virtual Batch batch(const Counters& counters) = 0;
  /// The agent has learned from that batch.
  virtual void note_update(const Agent& /*agent*/) {}
  /// Up to `most` typical steps.
  virtual CalibrationBatch calibration_batch(int64_t most) const = 0;

  // A source whose batches follow from the counters alone has nothing to serialize.
  virtual void serialize(const Archive& /*archive*/, Counters& /*counters*/) {}
  /// Deletes what only checkpoints older than this one need.
  virtual void discard_before(const Archive& /*checkpoint*/) {}
  /// What restoring could not bring back.
  virtual std::vector<std::string> warnings() const { return {}; }

  virtual int64_t env_steps() const { return 0; }
  virtual std::optional<double> mean_return() const { return std::nullopt; }
  virtual Scalars metrics(const Counters& counters) const = 0;
};

struct OnlineOptions {
  Path folder;  // The replay's.
  std::shared_ptr<const Stream> demonstrations;
  std::function<bool()> interrupted;
};

/// Plays `envs` with the agent's policy into a replay. All three must outlive it.
std::unique_ptr<BatchSource> online_source(const Plan& plan, const Agent& agent, EnvPool& envs,
                                           const OnlineOptions& options);

/// Draws from `episodes` ahead of need. The plan and the episodes must outlive it.
std::unique_ptr<BatchSource> offline_source(const Plan& plan, const data::Episodes& episodes);

}  // namespace reverie
