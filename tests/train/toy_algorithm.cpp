// All that a new algorithm needs: an agent, and its row.
#include "toy_algorithm.h"

#include <algorithm>

#include "agents/registry.h"

namespace reverie::testing {

void ToyAgent::update(const Batch& batch, int64_t /*steps*/) {
  hook(updates_);
  ++updates_;
  rows_ = static_cast<double>(batch.rows);
}

void ToyAgent::load_weights(const Arrays& weights) {
  updates_ = weights.at("updates").values<int64_t>()[0];
}

void add_toy_algorithm() {
  if (std::ranges::count(algorithm_names(), "toy") > 0) return;
  add_algorithm(
      {.name = "toy",
       .batch = [](const Config&) { return BatchSpec{.rows = 3}; },
       .set_defaults = [](const Config&, Config& defaults) { defaults.log_every_steps = 1; }},
      {.algorithm = "toy",
       // NOLINTNEXTLINE(performance-unnecessary-value-param): the row has that type.
       .make = [](const Spaces&, const Config&, auto) -> std::unique_ptr<Agent> {
         return std::make_unique<ToyAgent>();
       },
       .count_parameters = [](const Spaces&, const Config&) { return ParameterCounts{.actor = 1}; },
       .estimate_update = [](const Spaces&, const Config&) { return UpdateCost(); },
       .describe = [](const Config&) { return std::string("a counter"); }});
}

}  // namespace reverie::testing
