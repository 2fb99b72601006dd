#pragma once

#include "agents/agent.h"
#include "checkpoint/counters.h"
#include "checkpoint/run_folder.h"
#include "report/comparison.h"
#include "report/metrics_log.h"
#include "report/tensorboard.h"
#include "train/plan.h"

namespace reverie {

/// What a run writes for people to look at: metrics.jsonl, TensorBoard's events, and reports/.
/// The folder and the plan must outlive it.
class LogWriter {
 public:
  /// Sets aside what was logged after `start`.
  LogWriter(const RunFolder& folder, const Plan& plan, const Counters& start);

  /// Takes any details from the agent.
  void log(const Counters& counters, Scalars row, const Agent& agent);
  void sync() const { metrics_.sync(); }
  bool wants_pictures(const Counters& counters) const;
  /// Of the batch that the agent has just learned from.
  void add_pictures(const Counters& counters, const Agent& agent, const Batch& batch);

 private:
  void show(int64_t step, const std::string& tag, const Comparison& comparison);
  void store(const std::string& name, const Arrays& arrays) const;

  const RunFolder& folder_;
  const Plan& plan_;
  MetricsLog metrics_;
  EventFile events_;
  int64_t pictured_period_;
  Scalars errors_;  // Of the latest dream, until they are logged.
};

}  // namespace reverie
