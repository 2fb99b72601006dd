#pragma once

#include "agents/agent.h"
#include "checkpoint/counters.h"
#include "checkpoint/run_folder.h"
#include "report/comparison.h"
#include "report/metrics_log.h"
#include "report/tensorboard.h"
#include "train/plan.h"

namespace reverie {

/// Writes a run's logs: metrics.jsonl, TensorBoard events and reports/. The folder and the plan
/// must outlive the writer.
class LogWriter {
 public:
  /// Moves any metrics that were logged after `start` to a separate file.
  LogWriter(const RunFolder& folder, const Plan& plan, const Counters& start);

  /// Writes a row of metrics, and with `report_item_stats` the agent's per-item statistics.
  void log(const Counters& counters, Scalars row, const Agent& agent);
  void sync() const { metrics_.sync(); }
  bool wants_pictures(const Counters& counters) const;
  /// Logs reconstructions and dreams of the batch that the agent has just trained on.
  void add_pictures(const Counters& counters, const Agent& agent, const Batch& batch);

 private:
  void show(int64_t step, const std::string& tag, const Comparison& comparison);
  void store(const std::string& name, const Arrays& arrays) const;

  const RunFolder& folder_;
  const Plan& plan_;
  MetricsLog metrics_;
  EventFile events_;
  int64_t pictured_period_;
  Scalars errors_;  // The latest dream's errors, until they are logged.
};

}  // namespace reverie
