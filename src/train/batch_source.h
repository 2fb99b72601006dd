#pragma once

#include <functional>

#include "checkpoint/counters.h"
#include "data/dataset.h"
#include "train/plan.h"

namespace reverie {

/// Supplies one learner's share of each batch. All learners call `advance`, `finish`,
/// `calibration_batch` and `metrics` together, and get the same results.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  /// Collects the next iteration's experience, and returns how many updates to do for it. Returns
  /// nullopt if no iteration can begin yet.
  virtual std::optional<int64_t> advance(const Counters& counters) = 0;
  /// Ends any collection that ran in parallel with the updates. Call it before `serialize`.
  virtual void finish() {}
  /// Stops collecting, even in real time, because the run is ending.
  virtual void halt() {}
  /// Returns the batch for the next update, given that `counters.updates` are done.
  virtual Batch batch(const Counters& counters) = 0;
  /// Tells the source that the agent has trained on the latest batch.
  virtual void note_update(const Agent& /*agent*/) {}
  /// Returns up to `most` typical steps, for calibrating the agent's scales.
  virtual CalibrationBatch calibration_batch(int64_t most) const = 0;

  // Saves or restores the source. Does nothing if the counters alone determine its batches.
  virtual void serialize(const Archive& /*archive*/, Counters& /*counters*/) {}
  /// Deletes the files that only checkpoints older than `checkpoint` need.
  virtual void discard_before(const Archive& /*checkpoint*/) {}
  /// Returns a warning for each thing that could not be restored from the checkpoint.
  virtual std::vector<std::string> warnings() const { return {}; }

  virtual int64_t env_steps() const { return 0; }
  virtual std::optional<double> mean_return() const { return std::nullopt; }
  virtual Scalars metrics(const Counters& counters) const = 0;
};

struct OnlineOptions {
  Path folder;  // For the replay buffer's files.
  std::shared_ptr<const Stream> demonstrations;
  std::function<bool()> interrupted;
};

/// Returns a source that runs the agent's policy in `envs` and samples from a replay buffer. The
/// plan, the agent and `envs` must outlive the source.
std::unique_ptr<BatchSource> online_source(const Plan& plan, const Agent& agent, EnvPool& envs,
                                           const OnlineOptions& options);

/// Returns a source that prefetches batches from `episodes`. The plan and the episodes must outlive
/// the source.
std::unique_ptr<BatchSource> offline_source(const Plan& plan, const data::Episodes& episodes);

}  // namespace reverie
