#pragma once

#include <optional>

#include "base/array.h"

/// One step of a policy, as a graph of operations on float32 values. `Runner` computes it and
/// `encode_onnx` writes it out, so both do the same. Shapes are those of one environment.
namespace reverie::deploy {

enum class Op : uint8_t {
  kInput,
  kConstant,
  kNormal,
  // Element by element. A second operand has the first's shape, or one value.
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMax,
  kMin,
  kAbs,
  kExp,
  kLog,
  kRelu,
  kRound,
  kSigmoid,
  kSign,
  kTanh,
  // Along the last axis.
  kSoftmax,
  kPeak,
  kArgMax,
  kDraw,
  kOneHot,
  kNormSilu,
  kRmsSilu,
  kGruGate,
  kReshape,
  kTake,
  kJoin,
  kSelect,
  kProduct,
  kConvolve,
  kPool,
};

constexpr float kNormEpsilon = 1e-3F;
constexpr float kRmsEpsilon = 1e-4F;
/// A draw's uniform number is scaled by this, so that rounding never takes it past the last class.
constexpr float kDrawScale = 1 - 1e-6F;

struct Node {
  Op op;
  std::vector<size_t> inputs;  // All are earlier nodes.
  Shape shape;
  Array constant;
  Shape places;  // That kTake takes. For kConvolve, the stride and the padding before.
};

struct Port {
  std::string name;
  DType dtype;  // Outside the graph.
  size_t node;
};

/// Throws InputError unless a node may have that shape.
void check_size(const Shape& shape);

struct Graph;

/// A node of a graph that is being built. Operations throw InputError if shapes do not fit.
struct Value {
  Shape shape() const;
  int64_t size() const { return element_count(shape()); }

  Graph* graph;
  size_t node;
};

struct Graph {
  Value input(std::string name, DType dtype, Shape shape);
  Value constant(Array values);
  void output(std::string name, DType dtype, Value value);

  std::vector<Node> nodes;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> probabilities;  // Of each discrete field of the action, if they were asked for.
};

Value apply(Op op, Value x);
Value apply(Op op, Value a, Value b);
Value apply(Op op, Value a, double b);

inline Value operator+(Value a, const auto& b) { return deploy::apply(Op::kAdd, a, b); }
inline Value operator-(Value a, const auto& b) { return deploy::apply(Op::kSub, a, b); }
inline Value operator*(Value a, const auto& b) { return deploy::apply(Op::kMul, a, b); }
inline Value operator/(Value a, const auto& b) { return deploy::apply(Op::kDiv, a, b); }
inline Value clamp(Value x, const auto& low, const auto& high) {
  return deploy::apply(Op::kMin, deploy::apply(Op::kMax, x, low), high);
}
inline Value tanh(Value x) { return apply(Op::kTanh, x); }
inline Value sigmoid(Value x) { return apply(Op::kSigmoid, x); }
inline Value softmax(Value x) { return apply(Op::kSoftmax, x); }
inline Value normal_like(Value x) { return apply(Op::kNormal, x); }

// These three leave the last axis with a length of 1.
Value peak(Value x);
Value argmax(Value x);
/// A class, by inverse CDF.
Value draw(Value probs);
/// From a last axis of length 1.
Value one_hot(Value classes, int64_t count);

/// As their namesakes in nn/ops/norm.h.
Value norm_silu(Value x, Value gain, Value shift);
Value rms_silu(Value x, Value gain, Value bias);
Value gru_gate(Value x, Value gain, Value shift, Value h);

Value reshape(Value x, Shape shape);
/// These three flatten what they are given.
Value take(Value x, Shape places);
Value slice(Value x, int64_t first, int64_t count);
Value join(const std::vector<Value>& parts);
/// `flag` has one value.
Value select(Value flag, Value if_set, Value otherwise);

/// x·matrix
Value product(Value x, Value matrix);
/// An image is [height, width, inputs], and the kernel [side, side, inputs, outputs]. `padding`
/// zeros lie above and to the left. Zeros below and to the right first make the sides multiples of
/// `multiple`, and the result has those over `stride`.
Value convolve(Value x, Value kernel, int64_t stride, int64_t padding, int64_t multiple);
/// The largest of each 2×2 pixels.
Value pool(Value x);

/// An ONNX model of opset 17. Each input and output gets a first axis, N, for several environments.
/// With a seed, every session draws the same noise.
std::string encode_onnx(const Graph& graph, const std::map<std::string, std::string>& metadata,
                        std::optional<uint64_t> seed);

}  // namespace reverie::deploy
