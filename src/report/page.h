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
  std::string env;   // The environment's display name.
  std::string task;  // Distinguishes tasks that have the same settings.
};

/// Runs on one task that differ only in their seeds, and in settings for monitoring and stopping.
using RunGroup = std::vector<RunRecord>;

std::vector<RunGroup> group_by_settings(std::vector<RunRecord> runs);

/// Returns one metric against steps, averaged over the runs that reached each step. With several
/// runs, the band is their range. One run has a band if it logs METRIC_min and METRIC_max. Long
/// runs are averaged down to a few hundred points.
Series curve_of(const RunGroup& runs, const std::string& metric);

/// Returns a self-contained HTML report. `dreams` has some HTML, or "", for each group.
std::string report_page(const std::vector<RunGroup>& groups,
                        const std::vector<std::string>& dreams);

/// Returns whether `report_page` wrote the file.
bool is_report_page(const Path& file);

/// Returns a complete page. `body` is HTML, and `title` is plain text.
std::string html_page(const std::string& title, const std::string& body);

}  // namespace reverie
