#pragma once

#include "report/chart.h"
#include "report/page.h"

namespace reverie {

/// One metric against the runs' steps: the mean over the runs that had got that far, and with
/// several runs their range. Long runs are averaged down to a few hundred points.
Series curve_of(const RunGroup& runs, const std::string& metric);

}  // namespace reverie
