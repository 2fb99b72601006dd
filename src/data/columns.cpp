#include "data/columns.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/errors.h"
#include "base/text.h"
#include "base/yaml.h"

namespace reverie::data {
namespace {

using Names = std::vector<std::string>;

/// The names that each part goes by. The first is RLlib's, and its key in `data.columns`.
const Names kObservations = {"obs", "observations", "observation", "state", "states"};
const Names kNextObservations = {"new_obs",          "next_obs",   "next_observations",
                                 "next_observation", "next_state", "next_states"};
const Names kActions = {"actions", "action"};
const Names kRewards = {"rewards", "reward"};
const Names kTerminations = {"terminateds", "terminated", "terminations", "terminals", "terminal"};
const Names kTruncations = {"truncateds", "truncated", "truncations",
                            "timeouts",   "timeout",   "episode_terminals"};
const Names kDones = {"dones", "done"};
const Names kEpisodes = {"eps_id", "episode_id", "episode"};
const Names kAgents = {"agent_id", "agent_index"};

std::string plain(std::string_view name) { return lowercase(trim(name)); }

/// Whether `name` is one element of `stem`, as obs_0, obs.1, obs[2] and obs3 are.
bool is_element(const std::string& name, const std::string& stem) {
  if (!name.starts_with(stem)) return false;
  const std::string_view index = trim(std::string_view(name).substr(stem.size()), "_.[] ");
  return !index.empty() && index.find_first_not_of("0123456789") == std::string_view::npos;
}

class Finder {
 public:
  Finder(const Names& names, const DataConfig& config) : names_(names), choices_(config.columns) {}

  Columns::Parts parts(const Names& usual) const {
    if (!choices_.contains(usual[0])) {
      for (const std::string& stem : usual) {
        Names found = matching([&](const std::string& name) { return name == stem; });
        if (found.empty())
          found = matching([&](const auto& name) { return is_element(name, stem); });
        if (!found.empty()) return {{"", found}};
      }
      return {};
    }
    const Json choice = parse_yaml(choices_.at(usual[0]), "data.columns");
    if (choice.is_null()) return {};
    if (!choice.is_object()) return {{"", chosen(choice)}};
    Columns::Parts parts;
    for (const auto& [key, columns] : choice.items()) parts[key] = chosen(columns);
    return parts;
  }

  Columns::Parts needed(const Names& usual) const {
    Columns::Parts found = parts(usual);
    if (!found.empty()) return found;
    throw InputError("there is no column '{0}'; set data.columns.{0} to one or more of {1}",
                     usual[0], listing());
  }

  std::optional<std::string> single(const Names& usual) const {
    const Columns::Parts found = parts(usual);
    if (found.empty()) return std::nullopt;
    if (found.size() == 1 && found.begin()->second.size() == 1) return found.begin()->second[0];
    throw InputError("data.columns.{} must name one of the columns {}", usual[0],
                     column_names(found));
  }

 private:
  /// In the order of their names, with numbers counted as numbers.
  Names matching(const auto& matches) const {
    Names found;
    for (const std::string& name : names_) {
      if (matches(plain(name))) found.push_back(name);
    }
    std::ranges::sort(found, natural_less, plain);
    if (const auto twin = std::ranges::adjacent_find(found, {}, plain); twin != found.end()) {
      throw InputError("two columns are called '{}'", excerpt(*twin));
    }
    return found;
  }

  /// `choice` is a name, a pattern, or a list of them.
  Names chosen(const Json& choice) const {
    Names columns;
    for (const Json& item : choice.is_array() ? choice : Json::array({choice})) {
      const std::string typed = item.is_string() ? item.get<std::string>() : inline_yaml(item);
      Names found = matching([&](const std::string& name) { return name == plain(typed); });
      if (found.empty()) {
        found = matching(
            [&](const auto& name) { return fnmatch(plain(typed).c_str(), name.c_str(), 0) == 0; });
      }
      if (found.empty()) {
        throw InputError("there is no column '{}', which data.columns names; there are {}",
                         excerpt(typed), listing());
      }
      columns.insert(columns.end(), found.begin(), found.end());
    }
    if (columns.empty()) throw InputError("data.columns has an empty list");
    return columns;
  }

  std::string listing() const {
    constexpr size_t kMostListed = 20;
    Names listed;
    for (const std::string& name : names_) {
      if (listed.size() < kMostListed) listed.push_back(excerpt(name));
    }
    return fmt::format("{}{}", fmt::join(listed, ", "),
                       names_.size() > listed.size() ? ", ..." : "");
  }

  const Names& names_;
  const std::map<std::string, std::string>& choices_;
};

}  // namespace

Columns::Columns(const Names& names, const DataConfig& config) {
  const Finder find(names, config);
  observation = find.needed(kObservations);
  action = find.needed(kActions);
  next_observation = find.parts(kNextObservations);
  reward = find.single(kRewards);
  done = find.single(kDones);
  terminated = find.single(kTerminations);
  truncated = find.single(kTruncations);
  // A flag that was chosen for one part does not also play the part of its name.
  if (config.columns.contains("dones") && done == terminated) terminated.reset();
  if (config.columns.contains("truncateds") && truncated == terminated) terminated.reset();
  if (config.dones == "truncated" && !done && !truncated) std::swap(done, terminated);
  episode = find.single(kEpisodes);
  const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
  are_rllibs = has("eps_id") && has("obs") && has("actions") && has("new_obs");
  if (are_rllibs) agent = find.single(kAgents);
}

Names Columns::used() const {
  Names names;
  for (const Parts* parts : {&observation, &next_observation, &action})
    std::ranges::copy(*parts | std::views::values | std::views::join, std::back_inserter(names));
  for (const auto& name : {reward, terminated, truncated, done, episode, agent}) {
    if (name) names.push_back(*name);
  }
  return names;
}

void refuse_column_map(const DataConfig& config) {
  if (!config.columns.empty())
    throw InputError("data.columns is for tables, and this holds whole episodes");
}

std::string column_names(const Columns::Parts& parts) {
  return fmt::to_string(fmt::join(parts | std::views::values | std::views::join, ", "));
}

}  // namespace reverie::data
