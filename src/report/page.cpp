#include "report/page.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/errors.h"
#include "base/statistics.h"
#include "base/yaml.h"
#include "config/config_io.h"
#include "config/settings.h"
#include "report/units.h"

namespace reverie {
namespace {

using Cells = std::vector<std::string>;  // Each is HTML.
using Titles = std::vector<std::pair<std::string, std::string>>;

const Titles kScores = {{"eval_return", "Evaluation return"},
                        {"episode_return_mean", "Training return"},
                        {"eval_success_rate", "Evaluation success"},
                        {"success_rate", "Training success"},
                        {"held_out_loss", "Held-out loss"},
                        {"eval_len_mean", "Evaluation episode length"},
                        {"episode_len_mean", "Training episode length"}};
const Titles kRealTime = {{"latency_ms_p99", "Latency in ms, 99th percentile"},
                          {"late_steps", "Late steps so far"},
                          {"weights_age_seconds", "Age of the weights in seconds"},
                          {"actual_training_ratio", "Training ratio"}};
constexpr size_t kMostInfoCharts = 60;
const Titles kLosses = {{"WORLD_MODEL_L_decoder", "Decoder"},
                        {"WORLD_MODEL_L_barlow", "Image embedding"},
                        {"WORLD_MODEL_L_reward", "Reward"},
                        {"WORLD_MODEL_L_dynamics", "Dynamics"},
                        {"CRITIC_L_total", "Critic"},
                        {"ACTOR_L_total", "Actor"},
                        {"ACTOR_action_entropy", "Action entropy"},
                        {"DISAGREE_disagreement", "Disagreement"},
                        {"policy_loss", "Policy"},
                        {"vf_loss", "Value"}};
const Cells kPhases = {"playing", "learning", "evaluating", "saving"};

constexpr const char* kReportTitle = "Reverie report";
constexpr std::string_view kStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 1200px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.6em; border-bottom: 1px solid #ddd } h3 { font-size: 1em }
svg, img { max-width: 100%; height: auto } img { image-rendering: pixelated } figure { margin: 0 }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { text-align: left; padding: 3px 24px 3px 0; border-bottom: 1px solid #eee }
meter { width: 90px } figcaption, p { color: #666 } summary { cursor: pointer; margin-top: 1em }
)";

/// Returns the settings that affect what a run learns.
Json learning_settings(const Config& config) {
  Json settings = config_to_json(config);
  const Json incidental = values_with(trait::kIncidental, config);
  for (const auto& entry : incidental.items()) settings.erase(entry.key());
  return settings;
}

/// Returns a group's label: its environment, and the first few settings in which groups differ.
std::string label_of(const RunGroup& group, const std::vector<RunGroup>& groups) {
  const Config& config = group[0].config;
  Cells parts = {config.env.empty() ? config.algorithm : group[0].env};
  const Json own = learning_settings(config);
  for (const auto& [name, value] : own.items()) {
    const bool differs = std::ranges::any_of(groups, [&, key = name](const RunGroup& other) {
      return other[0].config.env == config.env &&
             learning_settings(other[0].config)[key] != own[key];
    });
    if (differs && parts.size() < 4) parts.push_back(name + "=" + excerpt(inline_yaml(value)));
  }
  const bool has_twin = std::ranges::any_of(groups, [&](const RunGroup& other) {
    return &other != &group && other[0].env == group[0].env &&
           learning_settings(other[0].config) == own;
  });
  if (has_twin) parts.push_back("as in " + group[0].name);
  return fmt::format("{}{}", fmt::join(parts, ", "),
                     group.size() > 1 ? fmt::format(" ({} runs)", group.size()) : "");
}

/// Returns the text after a small square in the group's colour.
std::string marked(size_t group, const std::string& text) {
  return fmt::format(R"(<span style="color:{}">&#9632;</span> {})", css_colour(group),
                     escape_markup(text));
}

std::string table(const Cells& heads, const std::vector<Cells>& rows) {
  std::string html = fmt::format("<table><tr><th>{}</tr>\n", fmt::join(heads, "<th>"));
  for (const Cells& row : rows) html += fmt::format("<tr><td>{}</tr>\n", fmt::join(row, "<td>"));
  return html + "</table>\n";
}

std::optional<double> latest(const RunRecord& run, const std::string& metric) {
  for (const Scalars& row : std::views::reverse(run.metrics)) {
    if (row.contains(metric)) return row.at(metric);
  }
  return std::nullopt;
}

/// Returns the run's highest evaluation return.
std::optional<double> best_return(const RunRecord& run) {
  std::optional<double> best;
  for (const Scalars& row : run.metrics) {
    if (row.contains("eval_return")) best = std::max(best, std::optional(row.at("eval_return")));
  }
  return best;
}

std::optional<double> last_return(const RunRecord& run) { return latest(run, "eval_return"); }

/// Returns chart titles for the metrics that come from the environments' infos.
Titles info_titles(const std::vector<RunGroup>& groups) {
  std::set<std::string> names;
  for (const RunRecord& run : groups | std::views::join) {
    for (const auto& [name, value] : run.metrics | std::views::join) {
      if (name.starts_with("info/") || name.starts_with("eval_info/")) names.insert(name);
    }
  }
  Titles titles;
  for (const std::string& name : names | std::views::take(kMostInfoCharts))
    titles.emplace_back(name, name);
  return titles;
}

class Page {
 public:
  explicit Page(const std::vector<RunGroup>& groups) : groups_(groups) {
    for (const RunGroup& group : groups) labels_.push_back(label_of(group, groups));
  }

  /// Draws the charts. Runs share axes only if they have the same task and the same kind of step.
  std::string charts(const Titles& titles) const {
    std::map<std::pair<std::string, bool>, std::vector<size_t>> tasks;
    for (size_t g = 0; g < groups_.size(); ++g) {
      tasks[{groups_[g][0].config.env + groups_[g][0].env, groups_[g][0].config.is_offline()}]
          .push_back(g);
    }
    std::string html;
    for (const auto& [task, members] : tasks) {
      std::vector<Chart> drawn;
      for (const auto& [metric, title] : titles) {
        Chart chart{.title = title, .x_label = task.second ? "updates" : "environment steps"};
        for (const size_t g : members) {
          Series series = curve_of(groups_[g], metric);
          series.label = labels_[g];
          series.colour = g;
          if (!series.x.empty()) chart.series.push_back(series);
        }
        if (!chart.series.empty()) drawn.push_back(chart);
      }
      if (!drawn.empty()) html += "<div>" + to_svg(drawn, 3) + "</div>";
    }
    return html.empty() ? "<p>These curves have no values yet.</p>" : html;
  }

  /// Returns a table of mean scores, for each group that has several evaluated runs.
  std::string means() const {
    std::vector<Cells> rows;
    for (size_t g = 0; g < groups_.size(); ++g) {
      Cells row = {marked(g, labels_[g])};
      for (const auto score_of : {best_return, last_return}) {
        std::vector<double> scores;
        for (const RunRecord& run : groups_[g]) {
          if (const auto score = score_of(run)) scores.push_back(*score);
        }
        if (scores.size() > 1) row.push_back(describe(estimate_mean(scores)));
      }
      if (row.size() > 1) rows.push_back(row);
    }
    return rows.empty() ? "" : table({"mean of", "best evaluation", "last evaluation"}, rows);
  }

  std::string runs() const {
    return run_table({"seed", "steps", "updates", "best evaluation", "last evaluation"},
                     [](const RunRecord& run) {
                       const auto count = [&](const char* name) {
                         return format_count(std::llround(latest(run, name).value_or(0)));
                       };
                       const auto text = [](std::optional<double> score) {
                         return score ? fmt::format("{:.4g}", *score) : "";
                       };
                       return Cells{std::to_string(run.config.seed), count("env_steps"),
                                    count("updates"), text(best_return(run)),
                                    text(last_return(run))};
                     });
  }

  std::string times() const {
    Cells heads = kPhases;
    heads.insert(heads.begin(), "total");
    return run_table(heads, [](const RunRecord& run) {
      const double all = latest(run, "seconds").value_or(0);
      Cells cells = {format_duration(all)};
      for (const std::string& phase : kPhases) {
        const std::optional<double> spent = latest(run, "seconds_" + phase);
        cells.push_back(spent && all > 0 ? fmt::format(R"(<meter value="{:.3f}"></meter> {:.0f}%)",
                                                       *spent / all, 100 * *spent / all)
                                         : "");
      }
      return cells;
    });
  }

  /// Returns a table of the settings of each group's first run.
  std::string settings(bool only_changed) const {
    Cells heads = {"setting"};
    std::vector<std::pair<Json, Json>> values;
    for (size_t g = 0; g < groups_.size(); ++g) {
      heads.push_back(marked(g, labels_[g]));
      values.emplace_back(config_to_json(groups_[g][0].config),
                          config_to_json(groups_[g][0].config.defaults()));
    }
    std::vector<Cells> rows;
    for (const auto& [name, ignored] : values[0].first.items()) {
      Cells row = {name};
      bool changed = false;
      for (const auto& [given, usual] : values) {
        row.push_back(escape_markup(inline_yaml(given[name])));
        changed = changed || given[name] != usual[name];
      }
      if (changed || !only_changed) rows.push_back(row);
    }
    return table(heads, rows);
  }

 private:
  std::string run_table(Cells heads, Cells (*cells_of)(const RunRecord&)) const {
    heads.insert(heads.begin(), "run");
    std::vector<Cells> rows;
    for (size_t g = 0; g < groups_.size(); ++g) {
      for (const RunRecord& run : groups_[g]) {
        Cells& row = rows.emplace_back(cells_of(run));
        row.insert(row.begin(), marked(g, run.name));
      }
    }
    return table(heads, rows);
  }

  const std::vector<RunGroup>& groups_;
  Cells labels_;
};

}  // namespace

std::vector<RunGroup> group_by_settings(std::vector<RunRecord> runs) {
  std::vector<RunGroup> groups;
  for (RunRecord& run : runs) {
    const auto group = std::ranges::find_if(groups, [&](const RunGroup& other) {
      return other[0].task == run.task &&
             learning_settings(other[0].config) == learning_settings(run.config);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(std::move(run));
  }
  return groups;
}

std::string report_page(const std::vector<RunGroup>& groups,
                        const std::vector<std::string>& dreams) {
  const Page page(groups);
  std::string body = page.means() + page.runs();
  body +=
      "<h2>Learning</h2><p>Each line is the mean over the runs that reached that step, and the "
      "band is their range. For a single run, the band is the range over the evaluation "
      "episodes.</p>\n" +
      page.charts(kScores);
  if (const Titles infos = info_titles(groups); !infos.empty())
    body += "<h2>The environment's info</h2>\n" + page.charts(infos);
  if (std::ranges::any_of(groups, [](const auto& group) { return group[0].config.is_real_time(); }))
    body += "<h2>Real time</h2>\n" + page.charts(kRealTime);
  body += "<h2>Losses</h2>\n" + page.charts(kLosses);
  if (std::ranges::count(dreams, "") < std::ssize(dreams)) {
    body +=
        "<h2>Dreams</h2><p>The latest world model observes up to five steps, then predicts the "
        "rest from the actions alone.</p>\n";
  }
  for (size_t g = 0; g < groups.size(); ++g) {
    if (!dreams[g].empty())
      body += fmt::format("<h3>{}</h3>\n{}", marked(g, groups[g][0].name), dreams[g]);
  }
  body += "<h2>Where the time went</h2>\n" + page.times();
  body += "<h2>Settings</h2><p>Settings that differ from the defaults.</p>\n" + page.settings(true);
  return html_page(kReportTitle, body + "<details><summary>All settings</summary>" +
                                     page.settings(false) + "</details>");
}

bool is_report_page(const Path& file) {
  const std::string empty = html_page(kReportTitle, "");
  const std::string head = empty.substr(0, empty.find("<style>"));
  std::string start(head.size(), ' ');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start == head;
}

std::string html_page(const std::string& title, const std::string& body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{0}</title><style>{1}</style>
<h1>{0}</h1>
{2}
</html>
)",
                     escape_markup(title), kStyle, body);
}

}  // namespace reverie
