#include "run/report.h"

#include "core/config_io.h"
#include "core/errors.h"
#include "report/page.h"
#include "run/dreams.h"
#include "run/run_folder.h"
#include "run/shelf.h"

namespace reverie {
namespace {

std::string dream_html(const RunRecord& run, std::FILE* messages) try {
  if (run.config.clones()) return "";
  return dream(open_checkpoint(run.name, "latest", messages), {.actions = DreamActions::kReplayed})
      .comparison.html();
} catch (const std::runtime_error& error) {
  return fmt::format("<p>There is no dream: {}</p>\n", escape_markup(error.what()));
}

}  // namespace

std::string report(const std::vector<Path>& runs, std::FILE* messages) {
  std::vector<RunRecord> records;
  records.reserve(runs.size());
  for (const Path& run : runs) {
    records.push_back({.name = run,
                       .config = load_config({.file = RunFolder::config_file(run)}),
                       .metrics = read_metrics(RunFolder::metrics_file(run))});
  }
  const std::vector<RunGroup> groups = group_by_settings(std::move(records));
  std::vector<std::string> dreams;
  dreams.reserve(groups.size());
  for (const RunGroup& group : groups) dreams.push_back(dream_html(group[0], messages));
  return report_page(groups, dreams);
}

}  // namespace reverie
