#include "deploy/layers.h"

#include <algorithm>

#include "base/errors.h"
#include "config/recipe.h"
#include "spaces/space.h"

namespace reverie::deploy {
namespace {

constexpr int64_t kHalvings = 4;

std::string block_name(const std::string& name, int i) {
  return fmt::format("{}.blocks.{}", name, i);
}

}  // namespace

Value Layers::operator[](const std::string& name) {
  if (!constants_.contains(name)) constants_.emplace(name, graph_.constant(stored(name)));
  return constants_.at(name);
}

Value Layers::linear(const std::string& name, Value x) {
  return product(x, (*this)[name + ".weight"]) + (*this)[name + ".bias"];
}

Value Layers::block(const std::string& name, Value x) {
  return norm(name, product(x, (*this)[name + ".weight"]));
}

Value Layers::mlp(const std::string& name, Value x) {
  for (int i = 0; i == 0 || has(block_name(name, i) + ".weight"); ++i)
    x = block(block_name(name, i), x);
  return x;
}

Value Layers::gru(const std::string& name, Value h, Value x) {
  return gru_gate(product(join({h, x}), (*this)[name + ".weight"]), (*this)[name + ".norm.gain"],
                  (*this)[name + ".norm.shift"], h);
}

Value Layers::block_gru(const std::string& name, Value h, Value x) {
  const Value hidden = norm(name, grouped(name + ".hidden", h, {x}));
  const Value gates = grouped(name + ".gates", hidden, {}) + (*this)[name + ".bias"];
  const int64_t each = h.size() / kGroups;
  const auto third = [&](int64_t which) {
    Shape places;
    for (int64_t i = 0; i < h.size(); ++i)
      places.push_back((i / each * 3 + which) * each + i % each);
    return take(gates, places);
  };
  const Value candidate = tanh(sigmoid(third(0)) * third(1));
  return h + sigmoid(third(2) - 1.0) * (candidate - h);
}

Value Layers::embed(const std::string& name, std::vector<Value> others,
                    const std::vector<Value>& images) {
  for (size_t i = 0; i < images.size(); ++i) {
    Value x = images[i] - 0.5;
    for (int j = 0; j < kHalvings; ++j) {
      const std::string layer = block_name(fmt::format("{}.{}", name, i), j);
      const Array& stored_kernel = stored(layer + ".kernel");
      if (stored_kernel.shape().size() != 4) throw InputError("'{}.kernel' needs four axes", layer);
      const Value kernel = graph_.constant(transposed(stored_kernel, {1, 2, 3, 0}));
      const int64_t multiple = 1 << (kHalvings - j);
      x = norm(layer, pools_ ? pool(convolve(x, kernel, /*stride=*/1, /*padding=*/2, multiple))
                             : convolve(x, kernel, /*stride=*/2, /*padding=*/1, multiple));
    }
    others.push_back(x);
  }
  return join(others);
}

Value Layers::norm(const std::string& name, Value x) {
  const Value gain = (*this)[name + ".norm.gain"];
  return has(name + ".norm.bias") ? rms_silu(x, gain, (*this)[name + ".norm.bias"])
                                  : norm_silu(x, gain, (*this)[name + ".norm.shift"]);
}

Value Layers::grouped(const std::string& name, Value pieces, const std::vector<Value>& shared) {
  const Array& weight = stored(name);
  if (weight.shape().size() != 2 || weight.shape()[1] % kGroups != 0)
    throw InputError("'{}' is not a matrix of {} groups", name, kGroups);
  const int64_t each = pieces.size() / kGroups;
  std::vector<Value> outputs;
  for (int64_t group = 0; group < kGroups; ++group) {
    Array columns(DType::kFloat32, {weight.rows(), weight.shape()[1] / kGroups});
    for (int64_t i = 0; i < weight.rows(); ++i) {
      const std::span<std::byte> row = columns.row(i);
      std::ranges::copy(weight.row(i).subspan(group * row.size(), row.size()), row.begin());
    }
    std::vector<Value> inputs = {slice(pieces, group * each, each)};
    inputs.insert(inputs.end(), shared.begin(), shared.end());
    outputs.push_back(product(join(inputs), graph_.constant(std::move(columns))));
  }
  return join(outputs);
}

const Array& Layers::stored(const std::string& name) {
  if (!has(name)) throw InputError("'{}' is missing", name);
  const Array& array = weights_.at(name);
  if (array.dtype() != DType::kFloat32 || !fault_in(array, {}).empty())
    throw InputError("'{}' does not hold finite float32 numbers", name);
  used_.insert(name);
  return array;
}

}  // namespace reverie::deploy
