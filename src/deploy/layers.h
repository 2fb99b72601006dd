#pragma once

#include <set>

#include "deploy/graph.h"

namespace reverie::deploy {

/// Adds a checkpoint's layers to a graph by name, computed as in nn/layers.h. The methods throw
/// InputError if a weight is missing, is not finite or has the wrong shape.
class Layers {
 public:
  /// `pools` is `PolicySpec::pools`.
  Layers(Graph& graph, const Arrays& weights, bool pools)
      : graph_(graph), weights_(weights), pools_(pools) {}

  bool has(const std::string& name) const { return weights_.contains(name); }
  const std::set<std::string>& used() const { return used_; }

  Value operator[](const std::string& name);

  Value linear(const std::string& name, Value x);
  Value block(const std::string& name, Value x);
  Value mlp(const std::string& name, Value x);
  Value head(const std::string& name, Value x) { return linear(name + ".out", mlp(name, x)); }
  Value gru(const std::string& name, Value h, Value x);
  Value block_gru(const std::string& name, Value h, Value x);

  /// Returns the concatenation of `others` and each image's embedding.
  Value embed(const std::string& name, std::vector<Value> others, const std::vector<Value>& images);

 private:
  Value norm(const std::string& name, Value x);
  /// Applies a block-wise linear layer. Each group's columns of the weight multiply that group's
  /// slice of `pieces`, concatenated with all of `shared`.
  Value grouped(const std::string& name, Value pieces, const std::vector<Value>& shared);
  const Array& stored(const std::string& name);

  Graph& graph_;
  const Arrays& weights_;
  bool pools_;
  std::set<std::string> used_;
  std::map<std::string, Value> constants_;  // One node per weight, however often it is used.
};

}  // namespace reverie::deploy
