#pragma once

#include <optional>

#include "core/config.h"
#include "core/experience.h"

namespace reverie {

/// What a report shows of one run.
struct RunRecord {
  std::string name;
  Config config;
  std::vector<Scalars> metrics;
};

/// Runs that differ only in their seeds, and in how they were watched and stopped.
using RunGroup = std::vector<RunRecord>;

std::vector<RunGroup> group_by_settings(std::vector<RunRecord> runs);

/// One page that needs no other file. `dreams` has some HTML for each group, or "".
std::string report_page(const std::vector<RunGroup>& groups,
                        const std::vector<std::string>& dreams);

/// `body` is HTML, and `title` text.
std::string html_page(const std::string& title, const std::string& body);

}  // namespace reverie
