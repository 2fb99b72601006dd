#pragma once

#include <optional>

#include "base/array.h"

/// One step of a policy, as a graph of operations on float32 values. `Runner` computes the graph
/// and `encode_onnx` exports it, so the two agree. Shapes are for one environment copy.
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
/// Scales kDraw's uniform sample, so that rounding never takes it past the last class.
constexpr float kDrawScale = 1 - 1e-6F;

struct Node {
  Op op;
  std::vector<size_t> inputs;  // All are earlier nodes.
  Shape shape;
  Array constant;
  Shape places;  // The indices for kTake. For kConvolve, the stride and the leading padding.
};

struct Port {
  std::string name;
  DType dtype;  // As the caller sees it; inside, the graph uses float32.
  size_t node;
};

/// Throws InputError if the shape is empty or too large for a node.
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
  std::vector<Port> probabilities;  // For each discrete action field, if requested.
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
/// Samples a class index by inverse CDF.
Value draw(Value probs);
/// Expands class indices, whose last axis has length 1, to one-hot vectors.
Value one_hot(Value classes, int64_t count);

/// These compute the same as the functions of the same names in nn/ops/norm.h.
Value norm_silu(Value x, Value gain, Value shift);
Value rms_silu(Value x, Value gain, Value bias);
Value gru_gate(Value x, Value gain, Value shift, Value h);

Value reshape(Value x, Shape shape);
/// These three flatten their inputs.
Value take(Value x, Shape places);
Value slice(Value x, int64_t first, int64_t count);
Value join(const std::vector<Value>& parts);
/// Returns `if_set` if the single value of `flag` is nonzero, or else `otherwise`.
Value select(Value flag, Value if_set, Value otherwise);

/// Returns the matrix multiplication x·matrix.
Value product(Value x, Value matrix);
/// Convolves an image, [height, width, inputs], with a kernel, [side, side, inputs, outputs].
/// `padding` zeros are added above and to the left. Zeros are added below and to the right to round
/// the sides up to multiples of `multiple`. The result's sides are the rounded sides divided by
/// `stride`.
Value convolve(Value x, Value kernel, int64_t stride, int64_t padding, int64_t multiple);
/// Applies 2×2 max pooling.
Value pool(Value x);

/// Encodes the graph as an ONNX model of opset 17. Each input and output gets a batch axis, N. With
/// a seed, every session draws the same noise.
std::string encode_onnx(const Graph& graph, const std::map<std::string, std::string>& metadata,
                        std::optional<uint64_t> seed);

}  // namespace reverie::deploy
