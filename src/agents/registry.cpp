#include "agents/registry.h"

#include <algorithm>

#include "agents/cloning/agent.h"
#include "agents/dreamer/agent.h"

namespace reverie {
namespace {

std::vector<AgentKind>& agent_kinds() {
  // clang-format off
  static std::vector<AgentKind> rows = {
    {"dreamer", dreamer::make_agent, dreamer::count_parameters, dreamer::estimate_update, dreamer::describe_model},
    {"bc",      cloning::make_agent, cloning::count_parameters, cloning::estimate_update, cloning::describe_model},
    {"marwil",  cloning::make_agent, cloning::count_parameters, cloning::estimate_update, cloning::describe_model},
    {"iql",     cloning::make_agent, cloning::count_parameters, cloning::estimate_update, cloning::describe_model},
  };
  // clang-format on
  return rows;
}

}  // namespace

const AgentKind& agent_kind(const Config& config) {
  const auto row = std::ranges::find(agent_kinds(), config.algorithm, &AgentKind::algorithm);
  if (row == agent_kinds().end()) throw std::logic_error(config.algorithm + " has no agent");
  return *row;
}

void add_algorithm(const Algorithm& algorithm, const AgentKind& kind) {
  algorithms().push_back(algorithm);
  agent_kinds().push_back(kind);
}

}  // namespace reverie
