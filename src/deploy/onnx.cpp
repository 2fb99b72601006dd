// The field numbers come from onnx.proto.
#include "deploy/graph.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/errors.h"
#include "base/protobuf.h"
#include "base/random.h"

namespace reverie::deploy {
namespace {

using protobuf::field;
using Name = std::string;

constexpr int64_t kIrVersion = 8;
constexpr int64_t kOpset = 17;
constexpr size_t kLargestModel = (size_t{1} << 31) - 1;

int64_t code_of(DType dtype) {
  constexpr std::array kCodes = {1, 2, 7, 9, 11};  // As DType.
  return kCodes.at(static_cast<size_t>(dtype));
}

std::string attribute(const std::string& name, float value) {
  return field(5, field(1, name) + field(2, value) + field(20, int64_t{1}));
}

std::string attribute(const std::string& name, int64_t value) {
  return field(5, field(1, name) + field(3, value) + field(20, int64_t{2}));
}

std::string attribute(const std::string& name, const Shape& values) {
  std::string message = field(1, name) + field(20, int64_t{7});
  for (const int64_t value : values) message += field(8, value);
  return field(5, message);
}

std::string axis(int64_t number) { return attribute("axis", number); }

std::string value_info(const Port& port, const Shape& shape) {
  std::string sides = field(1, field(2, "N"));
  for (const int64_t side : shape) sides += field(1, field(1, side));
  return field(1, port.name) + field(2, field(1, field(1, code_of(port.dtype)) + field(2, sides)));
}

/// The operations that map directly to an ONNX operator.
const std::map<Op, std::string> kSameOps = {
    {Op::kAdd, "Add"},   {Op::kSub, "Sub"},   {Op::kMul, "Mul"},         {Op::kDiv, "Div"},
    {Op::kMax, "Max"},   {Op::kMin, "Min"},   {Op::kAbs, "Abs"},         {Op::kExp, "Exp"},
    {Op::kLog, "Log"},   {Op::kRelu, "Relu"}, {Op::kRound, "Round"},     {Op::kSigmoid, "Sigmoid"},
    {Op::kSign, "Sign"}, {Op::kTanh, "Tanh"}, {Op::kSoftmax, "Softmax"}, {Op::kProduct, "MatMul"}};

class Writer {
 public:
  Writer(const Graph& graph, std::optional<uint64_t> seed)
      : graph_(graph), seed_(seed), names_(graph.nodes.size()) {}

  std::string write() {
    for (const Port& port : graph_.inputs) {
      message_ += field(11, value_info(port, graph_.nodes[port.node].shape));
      names_[port.node] =
          port.dtype == DType::kFloat32 ? port.name : cast(port.name, DType::kFloat32);
    }
    for (size_t i = 0; i < names_.size(); ++i) {
      if (!graph_.nodes[i].inputs.empty()) names_[i] = lower(graph_.nodes[i]);
    }
    for (const Port& port : graph_.outputs) {
      emit("Identity", {cast(names_[port.node], port.dtype)}, "", port.name);
      message_ += field(12, value_info(port, graph_.nodes[port.node].shape));
    }
    return std::move(message_ += field(2, "policy"));
  }

 private:
  Name lower(const Node& node) {
    const auto in = [&](size_t i) { return name_of(node.inputs[i]); };
    std::vector<Name> all;
    if (node.op != Op::kConvolve) {
      for (const size_t input : node.inputs) all.push_back(name_of(input));
    }
    switch (node.op) {
      case Op::kNormal:
        return emit("RandomNormalLike", all, seed());
      case Op::kPeak:
        return emit("ReduceMax", all, attribute("axes", Shape{-1}));
      case Op::kArgMax:
        return cast(emit("ArgMax", all, axis(-1)), DType::kFloat32);
      case Op::kDraw:
        return draw(in(0));
      case Op::kOneHot:
        return one_hot(in(0), node.shape.back());
      case Op::kNormSilu:
        return silu(norm(in(0), in(1), in(2)));
      case Op::kRmsSilu:
        return silu(rms(emit("Add", {in(0), in(2)}), in(1)));
      case Op::kGruGate:
        return gru_gate(norm(in(0), in(1), in(2)), in(3), node.shape[0]);
      case Op::kReshape:
        return emit("Reshape", {in(0), integers(stacked(-1, node.shape))});
      case Op::kTake:
        return take(in(0), node.places);
      case Op::kJoin:
        return emit("Concat", all, axis(1));
      case Op::kSelect:
        return emit("Where", {cast(in(0), DType::kBool), in(1), in(2)});
      case Op::kConvolve:
        return convolve(node);
      case Op::kPool:
        return on_image("MaxPool", {in(0)},
                        attribute("kernel_shape", Shape{2, 2}) + attribute("strides", Shape{2, 2}));
      default:
        return emit(kSameOps.at(node.op), all);
    }
  }

  /// Returns a different seed for each random node. The attribute is a float, which holds 24 bits.
  std::string seed() const {
    return seed_ ? attribute("seed", static_cast<float>(derive(*seed_, count_) >> 40)) : "";
  }

  Name norm(const Name& x, const Name& gain, const Name& shift) {
    return emit("LayerNormalization", {x, gain, shift}, attribute("epsilon", kNormEpsilon));
  }

  Name rms(const Name& x, const Name& gain) {
    const Name square = emit("ReduceMean", {emit("Mul", {x, x})}, attribute("axes", Shape{-1}));
    const Name size = emit("Sqrt", {emit("Add", {square, number(kRmsEpsilon)})});
    return emit("Mul", {emit("Div", {x, size}), gain});
  }

  Name silu(const Name& x) { return emit("Mul", {x, emit("Sigmoid", {x})}); }

  Name gru_gate(const Name& x, const Name& h, int64_t units) {
    const auto third = [&](int64_t i) { return slice(x, i * units, (i + 1) * units); };
    const Name reset = emit("Sigmoid", {third(0)});
    const Name candidate = emit("Tanh", {emit("Mul", {reset, third(1)})});
    const Name update = emit("Sigmoid", {emit("Sub", {third(2), number(1)})});
    return emit("Add", {h, emit("Mul", {update, emit("Sub", {candidate, h})})});
  }

  Name draw(const Name& probs) {
    const Name bounds = emit("CumSum", {probs, constant(Array::integer(-1))});
    const Name total = emit("ReduceMax", {bounds}, attribute("axes", Shape{-1}));
    const Name uniform = emit("RandomUniformLike", {total}, attribute("high", kDrawScale) + seed());
    const Name passed = emit("LessOrEqual", {bounds, emit("Mul", {uniform, total})});
    return emit("ReduceSum", {cast(passed, DType::kFloat32), integers({-1})});
  }

  Name one_hot(const Name& classes, int64_t count) {
    std::vector<double> all(count);
    std::iota(all.begin(), all.end(), 0);
    return cast(emit("Equal", {classes, constant(Array::floats(all))}), DType::kFloat32);
  }

  Name take(const Name& x, const Shape& places) {
    const auto jumps = [](int64_t a, int64_t b) { return b != a + 1; };
    if (std::ranges::adjacent_find(places, jumps) == places.end())
      return slice(x, places.front(), places.back() + 1);
    return emit("Gather", {x, integers(places)}, axis(1));
  }

  Name slice(const Name& x, int64_t begin, int64_t end) {
    return emit("Slice", {x, integers({begin}), integers({end}), integers({1})});
  }

  Name convolve(const Node& node) {
    const Shape& from = graph_.nodes[node.inputs[0]].shape;
    const Array& kernel = graph_.nodes[node.inputs[1]].constant;
    const int64_t side = kernel.rows();
    const int64_t stride = node.places[0];
    const int64_t before = node.places[1];
    const auto after = [&](size_t i) {
      return stride * (node.shape[i] - 1) + side - before - from[i];
    };
    return on_image("Conv", {name_of(node.inputs[0]), constant(transposed(kernel, {3, 2, 0, 1}))},
                    attribute("kernel_shape", Shape{side, side}) +
                        attribute("strides", Shape{stride, stride}) +
                        attribute("pads", Shape{before, before, after(0), after(1)}));
  }

  /// Emits an image operator, transposing to and from ONNX's channels-first layout.
  Name on_image(const std::string& type, std::vector<Name> inputs, const std::string& attributes) {
    inputs[0] = emit("Transpose", {inputs[0]}, attribute("perm", Shape{0, 3, 1, 2}));
    return emit("Transpose", {emit(type, inputs, attributes)},
                attribute("perm", Shape{0, 2, 3, 1}));
  }

  Name cast(const Name& x, DType dtype) {
    return emit("Cast", {x}, attribute("to", code_of(dtype)));
  }

  /// Returns the name of a node's value. A constant is written on first use.
  Name name_of(size_t node) {
    if (names_[node].empty()) names_[node] = constant(graph_.nodes[node].constant);
    return names_[node];
  }

  Name number(double value) { return constant(Array::floats({value})); }

  Name integers(const Shape& values) {
    Array array(DType::kInt64, {std::ssize(values)});
    std::ranges::copy(values, array.values<int64_t>().begin());
    return constant(array);
  }

  Name constant(const Array& array) {
    const Name name = fmt::format("constant_{}", count_++);
    std::string tensor = field(8, name) + field(2, code_of(array.dtype()));
    for (const int64_t side : array.shape()) tensor += field(1, side);
    tensor += field(
        9, std::string(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size()));
    message_ += field(5, tensor);
    return name;
  }

  Name emit(const std::string& type, const std::vector<Name>& inputs,
            const std::string& attributes = "", Name output = "") {
    if (output.empty()) output = fmt::format("{}_{}", type, count_++);
    std::string node = field(2, output) + field(3, output) + field(4, type) + attributes;
    for (const Name& input : inputs) node += field(1, input);
    message_ += field(1, node);
    return output;
  }

  const Graph& graph_;
  std::optional<uint64_t> seed_;
  std::vector<Name> names_;  // The ONNX name of each node's value.
  std::string message_;
  int64_t count_ = 0;
};

}  // namespace

std::string encode_onnx(const Graph& graph, const std::map<std::string, std::string>& metadata,
                        std::optional<uint64_t> seed) {
  std::string model = field(1, kIrVersion) + field(2, "reverie") + field(8, field(2, kOpset));
  for (const auto& [key, value] : metadata) model += field(14, field(1, key) + field(2, value));
  model += field(7, Writer(graph, seed).write());
  if (model.size() > kLargestModel)
    throw InputError("this policy exceeds ONNX's limit of 2 GB; export it as .safetensors");
  return model;
}

}  // namespace reverie::deploy
