#include "data/columns.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "base/yaml.h"

namespace reverie::data {
namespace {

using Names = std::vector<std::string>;

/// The usual column names for each role. The first is RLlib's name and the key in `data.columns`.
const Names kObservations = {"obs", "observations", "observation", "state", "states"};
const Names kNextObservations = {"new_obs",          "next_obs",         "next_observations",
                                 "next_observation", "next_state",       "next_states",
                                 "obs_next",         "observation_next", "new_state",
                                 "next.observation", "next.obs",         "obs2"};
const Names kActions = {"actions", "action"};
const Names kRewards = {"rewards", "reward", "rew"};
const Names kTerminations = {"terminateds", "terminated", "terminations", "termination",
                             "terminals",   "terminal",   "term"};
const Names kTruncations = {"truncateds", "truncated", "truncations",       "truncation",
                            "timeouts",   "timeout",   "episode_terminals", "trunc"};
const Names kDones = {"dones", "done", "is_last", "episode_end"};
const Names kFirsts = {"is_first", "episode_start", "episode_starts"};
const Names kEpisodes = {"eps_id",  "episode_id",    "episode", "ep",
                         "traj_id", "trajectory_id", "traj_ids"};
const Names kSteps = {"t", "step", "timestep", "time_step", "step_index", "frame_index"};
const Names kEnvs = {"env_id", "env_index", "env_idx", "vector_index"};
const Names kAgents = {"agent_id", "agent_index"};

/// Words that do not change a name's meaning, as in is_done, next.reward and episode_index.
const std::set<std::string> kFillers = {"is",     "next", "id", "idx",  "index",     "num",
                                        "number", "no",   "nr", "flag", "timelimit", "info"};
const Names kOnlyRllibs = {"agent_index",    "unroll_id",   "module_id",
                           "weights_seq_no", "action_logp", "action_dist_inputs"};
/// Suffixes of columns that loggers write next to an observation or action, but are not part of it.
const std::set<std::string> kCompanions = {"next",        "in",        "out",  "mask",  "space",
                                           "time",        "timestamp", "name", "label", "logp",
                                           "log_prob",    "logprob",   "prob", "probs", "logits",
                                           "dist_inputs", "mean",      "std",  "value"};

std::string plain(std::string_view name) { return lowercase(trim(name)); }

/// Returns the stem of a numbered name such as obs_0, obs.1, obs[2] or obs3, or "" for other names.
std::string stem_of(const std::string& name) {
  const std::string_view numbered = trim(name, "] ");
  if (numbered.empty() || std::isdigit(static_cast<unsigned char>(numbered.back())) == 0) return "";
  return name.substr(0, name.find_last_not_of("0123456789_.[] ") + 1);
}

/// Returns the name without filler words, punctuation or a unit in brackets.
std::string gist_of(std::string name) {
  name = name.substr(0, name.find_first_of("(["));
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; }, ' ');
  Names words;
  for (const auto part : std::views::split(name, ' ')) {
    const std::string word(part.begin(), part.end());
    if (!word.empty() && !kFillers.contains(word)) words.push_back(word);
  }
  return fmt::to_string(fmt::join(words, "_"));
}

class Finder {
 public:
  Finder(const Names& names, const DataConfig& config) : names_(names), choices_(config.columns) {
    for (const std::string& name : names) {
      const std::string key = plain(name);
      const std::string stem = stem_of(key);
      by_name_[key].push_back(name);
      (stem.empty() ? by_gist_[gist_of(key)] : by_stem_[stem]).push_back(name);
    }
  }

  bool has(const std::string& name) const { return by_name_.contains(name); }
  bool is_chosen(const Names& usual) const { return choices_.contains(usual[0]); }

  Columns::Parts parts(const Names& usual) const {
    if (!is_chosen(usual)) {
      for (const std::string& stem : usual) {
        if (has(stem) || by_stem_.contains(stem))
          return {{"", sorted((has(stem) ? by_name_ : by_stem_).at(stem))}};
      }
      return {};
    }
    const Json choice = parse_yaml(choices_.at(usual[0]), "data.columns");
    if (choice.is_null()) return {};
    if (!choice.is_object()) return {{"", chosen(choice)}};
    Columns::Parts parts;
    for (const auto& [key, columns] : choice.items()) parts[key_text(key)] = chosen(columns);
    return parts;
  }

  Columns::Parts needed(const Names& usual) const {
    Columns::Parts found = parts(usual);
    if (!found.empty()) return found;
    throw NoHeader("there is no column '{0}'; set data.columns.{0} to one or more of {1}", usual[0],
                   listing(names_));
  }

  std::optional<std::string> single(const Names& usual) const {
    return one_of(is_chosen(usual) ? names_in(parts(usual)) : like(usual), usual);
  }

  /// Like `single`, but matches only exact names. Used for optional columns whose names are common
  /// words.
  std::optional<std::string> exact(const Names& usual) const {
    return one_of(is_chosen(usual) ? names_in(parts(usual)) : lookup(by_name_, usual), usual);
  }

 private:
  using Index = std::unordered_map<std::string, Names>;

  static Names lookup(const Index& index, const Names& usual) {
    for (const std::string& name : usual) {
      if (index.contains(name)) return sorted(index.at(name));
    }
    return {};
  }

  Names like(const Names& usual) const {
    for (const std::string& name : usual) {  // TorchRL's plain `done` is the previous step's.
      if (has("next." + name)) return by_name_.at("next." + name);
    }
    for (const Index* index : {&by_name_, &by_gist_, &by_stem_}) {
      if (Names found = lookup(*index, usual); !found.empty()) return found;
    }
    return {};
  }

  static std::optional<std::string> one_of(const Names& found, const Names& usual) {
    if (found.size() > 1)
      throw InputError("data.columns.{} must name one of the columns {}", usual[0], listing(found));
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  /// Returns the names in natural order, so that obs_2 comes before obs_10.
  static Names sorted(const Names& names) {
    std::map<std::string, std::string, decltype(&natural_less)> by_plain(natural_less);
    for (const std::string& name : names) {
      if (!by_plain.emplace(plain(name), name).second)
        throw InputError("two columns are called '{}'", excerpt(name));
    }
    const auto ordered = std::views::values(by_plain);
    return {ordered.begin(), ordered.end()};
  }

  /// Returns the columns that `choice` selects. `choice` is a name, a pattern, or a list of these.
  Names chosen(const Json& choice) const {
    Names columns;
    for (const Json& item : choice.is_array() ? choice : Json::array({choice})) {
      const std::string typed =
          plain(item.is_string() ? item.get<std::string>() : inline_yaml(item));
      Names found = lookup(by_name_, {typed});
      if (found.empty() && typed == kDones[0])  // `dones` matches any name of the only end flag.
        found = like(kDones).empty() ? like(kTerminations) : like(kDones);
      if (found.empty()) {
        std::ranges::copy_if(names_, std::back_inserter(found), [&](const std::string& name) {
          return fnmatch(typed.c_str(), plain(name).c_str(), 0) == 0;
        });
      }
      if (found.empty()) {
        throw NoHeader("there is no column '{}', which data.columns names; there are {}",
                       excerpt(typed), listing(names_));
      }
      std::ranges::move(sorted(found), std::back_inserter(columns));
    }
    if (columns.empty()) throw InputError("data.columns has an empty list");
    return columns;
  }

  const Names& names_;
  const std::map<std::string, std::string>& choices_;
  Index by_name_, by_stem_, by_gist_;
};

/// Returns whether an unused column's name looks like another element of `stem`.
bool nearly_matches(const std::string& name, const std::string& stem) {
  if (const std::string other = stem_of(name); !other.empty()) {
    const bool is_slip =
        edit_distance(other, stem) <= 1 || std::ranges::is_permutation(other, stem);
    if (is_slip) return true;
  }
  if (!name.starts_with(stem) || name.size() == stem.size()) return false;
  const std::string_view rest = std::string_view(name).substr(stem.size());
  return std::isalpha(static_cast<unsigned char>(rest[0])) == 0 &&
         !kCompanions.contains(std::string(trim(rest, "_.- 0123456789")));
}

void check_none_missed(const Columns::Parts& parts, const Names& usual, const Names& unused) {
  if (parts.empty()) return;
  for (const std::string& name : unused) {
    if (std::ranges::none_of(usual, std::bind_front(nearly_matches, plain(name)))) continue;
    const Names found = names_in(parts);
    throw InputError(
        "the column '{}' may belong with {}; set data.columns.{} to a list or a pattern of the "
        "right columns",
        excerpt(name), listing(found), usual[0]);
  }
}

}  // namespace

Columns::Columns(const Names& names, const DataConfig& config) {
  const Finder find(names, config);
  observation = find.needed(kObservations);
  action = find.needed(kActions);
  next_observation = find.parts(kNextObservations);
  reward = find.single(kRewards);
  terminated = find.single(kTerminations);
  truncated = find.single(kTruncations);
  done = find.single(kDones);
  first = find.exact(kFirsts);
  episode = find.single(kEpisodes);
  step = find.exact(kSteps);
  is_step_chosen = find.is_chosen(kSteps);
  for (const auto& player : {find.exact(kEnvs), find.exact(kAgents)}) {
    if (player) players.push_back(*player);
  }

  // A column that the user assigned to one role does not also take the role that its name implies.
  std::set<std::string> chosen;
  for (const auto& [key, choice] : config.columns) {
    if (key != kEnvs[0])
      std::ranges::copy(names_in(find.parts({key})), std::inserter(chosen, chosen.end()));
  }
  for (const auto& [part, usual] : {std::pair(&terminated, &kTerminations),
                                    {&truncated, &kTruncations},
                                    {&done, &kDones},
                                    {&step, &kSteps}}) {
    if (*part && !find.is_chosen(*usual) && chosen.contains(**part)) part->reset();
  }
  if (!find.is_chosen(kEnvs))
    std::erase_if(players, [&](const std::string& name) { return chosen.contains(name); });

  const Names in_use = used();
  const std::set<std::string> taken(in_use.begin(), in_use.end());
  std::ranges::copy_if(names, std::back_inserter(unused), [&](const std::string& name) {
    return !taken.contains(name) && !trim(name).empty();
  });
  if (!find.is_chosen(kObservations)) check_none_missed(observation, kObservations, unused);
  if (!find.is_chosen(kActions)) check_none_missed(action, kActions, unused);

  const bool has_own_flag = truncated || (done && plain(*done) != "is_last") ||
                            (terminated && plain(*terminated) != "is_terminal");
  if ((find.has("is_first") || find.has("is_last")) && next_observation.empty() && !has_own_flag &&
      !find.is_chosen(kFirsts) && !find.is_chosen(kDones)) {
    throw InputError(
        "tables with is_first or is_last differ in which row holds an action and its reward; if "
        "each row holds the action taken at that row's observation and the reward for that action, "
        "set data.columns.{}",
        find.has("is_last") ? "dones=is_last" : "is_first=is_first");
  }
  // Unlike Gymnasium's `terminated`, a lone `terminal` column often marks truncations too.
  if (terminated && !truncated && !done && !find.is_chosen(kTerminations) &&
      gist_of(plain(*terminated)).starts_with("terminal"))
    std::swap(terminated, done);
  const auto has = [&](const std::string& name) { return find.has(name) || find.has(name + "_0"); };
  has_rllibs_names = std::ranges::all_of(Names{"eps_id", "obs", "actions", "new_obs"}, has);
  is_rllibs = has_rllibs_names && std::ranges::any_of(kOnlyRllibs, has);
}

Names Columns::used() const {
  Names names = players;
  for (const Parts* parts : {&observation, &next_observation, &action})
    std::ranges::move(names_in(*parts), std::back_inserter(names));
  for (const auto& name : {reward, terminated, truncated, done, first, step, episode}) {
    if (name) names.push_back(*name);
  }
  return names;
}

void refuse_column_map(const DataConfig& config) {
  // `truncateds=dones` is allowed, because it is harmless in a format that has no `dones`.
  if (config.columns.empty() ||
      config.columns == decltype(config.columns){{kTruncations[0], kDones[0]}})
    return;
  throw InputError(
      "data.columns is for tables, and this holds whole episodes; to leave out a part of the "
      "observation, set obs_keys.KEY=ignore");
}

Done meaning_of_done(const DataConfig& config) {
  if (config.columns == decltype(config.columns){{kTerminations[0], kDones[0]}})
    return Done::kTermination;
  refuse_column_map(config);
  return config.columns.empty() ? Done::kEither : Done::kCutOff;
}

std::string listing(const Names& names) {
  constexpr size_t kMostListed = 20;
  return fmt::format(
      "{}{}",
      fmt::join(names | std::views::take(kMostListed) | std::views::transform(excerpt), ", "),
      names.size() > kMostListed ? ", ..." : "");
}

Names names_in(const Columns::Parts& parts) {
  Names names;
  std::ranges::copy(parts | std::views::values | std::views::join, std::back_inserter(names));
  return names;
}

}  // namespace reverie::data
