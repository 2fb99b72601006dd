#pragma once

#include <memory>

#include "base/random.h"
#include "deploy/graph.h"

namespace reverie::deploy {

/// Computes a graph on the calling thread, in memory that is allocated once. Copies share the
/// graph.
class Runner {
 public:
  explicit Runner(std::shared_ptr<const Graph> graph);

  const Graph& graph() const { return *graph_; }

  /// Returns an input's buffer, which keeps its values between runs.
  std::span<float> input(const Port& port) { return values_[port.node]; }
  void run(Rng& rng);
  std::span<const float> values(size_t node) const;

 private:
  void compute(const Node& node, std::span<float> out, Rng& rng);
  void convolve(const Node& node, std::span<float> out);

  std::shared_ptr<const Graph> graph_;
  std::vector<std::vector<float>> values_;  // Each node's values; empty for constants.
  std::vector<float> patches_;
};

}  // namespace reverie::deploy
