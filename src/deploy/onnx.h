#pragma once

#include "deploy/graph.h"

namespace reverie::deploy {

/// An ONNX model of opset 17. Each input and output gets a first axis, N, for several environments.
std::string encode_onnx(const Graph& graph, const std::map<std::string, std::string>& metadata);

}  // namespace reverie::deploy
