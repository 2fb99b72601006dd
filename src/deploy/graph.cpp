#include "deploy/graph.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"

namespace reverie::deploy {
namespace {

constexpr double kLargestValue = 1 << 28;  // In elements. A file may declare any shape.

Value add_node(Graph& graph, Node node) {
  check_size(node.shape);
  graph.nodes.push_back(std::move(node));
  return {.graph = &graph, .node = graph.nodes.size() - 1};
}

Value add_node(Op op, const std::vector<Value>& inputs, Shape shape, Shape places = {}) {
  Node node{.op = op, .shape = std::move(shape), .places = std::move(places)};
  for (const Value& input : inputs) node.inputs.push_back(input.node);
  return add_node(*inputs.at(0).graph, std::move(node));
}

void require(bool fits, const Shape& a, const Shape& b) {
  if (!fits) throw InputError("the shapes {} and {} do not fit each other", a, b);
}

int64_t last_side(Value x) { return x.shape().empty() ? 0 : x.shape().back(); }

Value with_last_side(Op op, Value x, int64_t side) {
  Shape shape = x.shape();
  shape.at(shape.size() - 1) = side;
  return add_node(op, {x}, shape);
}

void check_norm(Value x, Value gain, Value shift) {
  for (const Value& part : {gain, shift})
    require(part.shape() == Shape{last_side(x)}, x.shape(), part.shape());
}

}  // namespace

void check_size(const Shape& shape) {
  double size = 1;
  for (const int64_t side : shape) size *= side < 1 ? kLargestValue + 1 : static_cast<double>(side);
  if (size > kLargestValue) throw InputError("a value of shape {} is empty, or too large", shape);
}

Shape Value::shape() const { return graph->nodes[node].shape; }

Value Graph::input(std::string name, DType dtype, Shape shape) {
  const Value value = add_node(*this, {.op = Op::kInput, .shape = std::move(shape)});
  inputs.push_back({.name = std::move(name), .dtype = dtype, .node = value.node});
  return value;
}

Value Graph::constant(Array values) {
  Shape shape = values.shape();
  return add_node(*this,
                  {.op = Op::kConstant, .shape = std::move(shape), .constant = std::move(values)});
}

void Graph::output(std::string name, DType dtype, Value value) {
  outputs.push_back({.name = std::move(name), .dtype = dtype, .node = value.node});
}

Value apply(Op op, Value x) { return add_node(op, {x}, x.shape()); }

Value apply(Op op, Value a, Value b) {
  require(a.shape() == b.shape() || b.size() == 1, a.shape(), b.shape());
  return add_node(op, {a, b}, a.shape());
}

Value apply(Op op, Value a, double b) {
  Array number = Array::floats({b});
  number.reshape({});
  return apply(op, a, a.graph->constant(number));
}

Value peak(Value x) { return with_last_side(Op::kPeak, x, 1); }

Value argmax(Value x) { return with_last_side(Op::kArgMax, x, 1); }

Value draw(Value probs) { return with_last_side(Op::kDraw, probs, 1); }

Value one_hot(Value classes, int64_t count) {
  require(last_side(classes) == 1, classes.shape(), {1});
  return with_last_side(Op::kOneHot, classes, count);
}

Value norm_silu(Value x, Value gain, Value shift) {
  check_norm(x, gain, shift);
  return add_node(Op::kNormSilu, {x, gain, shift}, x.shape());
}

Value rms_silu(Value x, Value gain, Value bias) {
  check_norm(x, gain, bias);
  return add_node(Op::kRmsSilu, {x, gain, bias}, x.shape());
}

Value gru_gate(Value x, Value gain, Value shift, Value h) {
  check_norm(x, gain, shift);
  require(x.shape() == Shape{3 * h.size()}, x.shape(), h.shape());
  return add_node(Op::kGruGate, {x, gain, shift, h}, h.shape());
}

Value reshape(Value x, Shape shape) {
  if (shape == x.shape()) return x;
  const Value reshaped = add_node(Op::kReshape, {x}, std::move(shape));
  require(reshaped.size() == x.size(), x.shape(), reshaped.shape());
  return reshaped;
}

Value take(Value x, Shape places) {
  const int64_t count = std::ssize(places);
  const int64_t size = x.size();
  require(std::ranges::all_of(places, [&](int64_t i) { return i >= 0 && i < size; }), x.shape(),
          {count});
  return add_node(Op::kTake, {reshape(x, {size})}, {count}, std::move(places));
}

Value slice(Value x, int64_t first, int64_t count) {
  require(count > 0 && count <= x.size(), x.shape(), {count});
  if (first == 0 && count == x.size()) return reshape(x, {count});
  Shape places(count);
  std::iota(places.begin(), places.end(), first);
  return take(x, std::move(places));
}

Value join(const std::vector<Value>& parts) {
  if (parts.empty()) throw InputError("a part of the observation or the action is missing");
  std::vector<Value> flat;
  int64_t size = 0;
  for (const Value& part : parts) size += flat.emplace_back(reshape(part, {part.size()})).size();
  return flat.size() == 1 ? flat[0] : add_node(Op::kJoin, flat, {size});
}

Value select(Value flag, Value if_set, Value otherwise) {
  require(if_set.shape() == otherwise.shape(), if_set.shape(), otherwise.shape());
  return add_node(Op::kSelect, {reshape(flag, {1}), if_set, otherwise}, otherwise.shape());
}

Value product(Value x, Value matrix) {
  require(x.shape().size() == 1 && matrix.shape() == Shape{x.size(), last_side(matrix)}, x.shape(),
          matrix.shape());
  return add_node(Op::kProduct, {x, matrix}, {last_side(matrix)});
}

Value convolve(Value x, Value kernel, int64_t stride, int64_t padding, int64_t multiple) {
  const int64_t outputs = last_side(kernel);
  const int64_t side = kernel.shape().at(0);
  require(x.shape().size() == 3 && side >= stride + padding &&
              kernel.shape() == Shape{side, side, last_side(x), outputs},
          x.shape(), kernel.shape());
  const auto left = [&](int64_t axis) {
    return (x.shape()[axis] + multiple - 1) / multiple * multiple / stride;
  };
  return add_node(Op::kConvolve, {x, kernel}, {left(0), left(1), outputs}, {stride, padding});
}

Value pool(Value x) {
  return add_node(Op::kPool, {x}, {x.shape().at(0) / 2, x.shape().at(1) / 2, x.shape().at(2)});
}

}  // namespace reverie::deploy
