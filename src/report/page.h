#pragma once

#include "base/files.h"
#include "config/config.h"
#include "report/chart.h"
#include "spaces/batch.h"

namespace reverie {

/// What a report shows of one run.
struct RunRecord {
  std::string name;
  Config config;
  std::vector<Scalars> metrics;
  std::string env;   // What to call its environment.
  std::string task;  // Differs between tasks that the settings do not tell apart.
};

/// Runs on one task that differ only in their seeds, and in how they were watched and stopped.
using RunGroup = std::vector<RunRecord>;

std::vector<RunGroup> group_by_settings(std::vector<RunRecord> runs);

/// One metric against the runs' steps: the mean over the runs that had got that far, and with
/// several runs their range. One run has a band if it logs METRIC_min and METRIC_max. Long runs are
/// averaged down to a few hundred points.
Series curve_of(const RunGroup& runs, const std::string& metric);

/// One page that needs no other file. `dreams` has some HTML for each group, or "".
std::string report_page(const std::vector<RunGroup>& groups,
                        const std::vector<std::string>& dreams);

/// Whether `report_page` wrote it.
bool is_report_page(const Path& file);

/// `body` is HTML, and `title` text.
std::string html_page(const std::string& title, const std::string& body);

}  // namespace reverie
