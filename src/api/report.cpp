#include "api/report.h"

#include <nlohmann/json.hpp>
#include <set>

#include "api/dream.h"
#include "base/errors.h"
#include "checkpoint/stored_run.h"
#include "report/metrics_log.h"
#include "report/page.h"
#include "train/loaded_agent.h"

namespace reverie {
namespace {

RunRecord record_of(const StoredRun& run) {
  const std::string& name = run.config.env;
  const Fingerprint& found = run.record.found;
  RunRecord record{.name = run.folder,
                   .config = run.config,
                   .metrics = read_metrics(run.folder / kMetricsFile),
                   .env = name.substr(name.rfind('/') + 1),
                   .task = Json{or_null(found.code), or_null(found.data), found.changes}.dump()};
  if (!run.config.env_is_given()) return record;
  // An object's label does not identify its task, so a run on an unidentified object is not grouped
  // with any other.
  record.task = found.env.empty() ? record.name : Json(found).dump();
  if (!found.env.empty()) record.env = found.env;
  return record;
}

/// Returns the runs inside the folder, or the folder itself if it is a run or contains none.
std::set<Path> runs_in(const Path& folder) {
  std::set<Path> runs;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.is_directory() && holds_run(entry)) runs.insert(entry);
  }
  return runs.empty() || holds_run(folder) ? std::set{folder} : runs;
}

std::string dream_html(const RunRecord& run, std::FILE* messages) try {
  if (!run.config.about().has_world_model) return "";
  return dream(open_checkpoint(run.name, "latest", messages), {.actions = DreamActions::kReplayed})
      .comparison.html();
} catch (const std::runtime_error& error) {
  return fmt::format("<p>There is no dream: {}</p>\n", escape_markup(error.what()));
}

}  // namespace

std::string report(const std::vector<Path>& runs, std::FILE* messages) {
  std::vector<RunRecord> records;
  for (const Path& folder : runs) {
    for (const Path& run : runs_in(folder)) records.push_back(record_of(StoredRun(run)));
  }
  const std::vector<RunGroup> groups = group_by_settings(std::move(records));
  std::vector<std::string> dreams;
  dreams.reserve(groups.size());
  for (const RunGroup& group : groups) dreams.push_back(dream_html(group[0], messages));
  return report_page(groups, dreams);
}

}  // namespace reverie
