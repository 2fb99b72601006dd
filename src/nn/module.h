#pragma once

#include <memory>
#include <string>

#include "base/random.h"
#include "nn/tensor.h"

/// A module is a plain struct that lists its members in `parts`:
///
///     void parts(auto&& part) { part("linear", linear); part("norm", norm); }
///
/// A part is a trainable Tensor, a Weight, a module, or a vector or optional of modules.
/// Copies of a module share its tensors.
namespace reverie::nn {

class Repeats;

/// A parameter whose uses can share their work: a linear layer's matrix, [inputs, outputs], a
/// bias, or a norm's vector.
struct Weight {
  Tensor value;
  std::shared_ptr<Repeats> repeats;  // Set by `repeated`.
};

/// The same weight, with `repeats` if it has none and the current kernels have a use for them.
Weight with_repeats(const Weight& weight);

/// Makes the tensors of new modules, on the current device.
class Initializer {
 public:
  explicit Initializer(uint64_t seed) : seed_(seed) {}
  /// Makes tensors that have shapes and no memory.
  static Initializer shapes_only();

  /// Chooses between layer norms after layers without a bias, and RMS norms after layers with one.
  Initializer& with_rms_layers(bool rms) {
    rms_ = rms;
    return *this;
  }
  bool has_rms_layers() const { return rms_; }

  /// A truncated normal whose variance is scale² · 2 / (fan_in + fan_out), or for RMS layers
  /// scale² / fan_in.
  Tensor random(at::IntArrayRef shape, int64_t fan_in, int64_t fan_out, double scale = 1);
  /// In ±1/√fan_in, as PyTorch starts a linear layer.
  Tensor uniform(at::IntArrayRef shape, int64_t fan_in);
  Tensor constant(at::IntArrayRef shape, float value) const;

 private:
  /// In [0, 1), on the host: a GPU would compile some operations at their first use.
  Tensor draw(at::IntArrayRef shape);
  Tensor parameter(const Tensor& values) const;

  uint64_t seed_;
  uint64_t drawn_ = 0;
  bool rms_ = false;
  c10::Device device_ = floats().device();
};

/// Calls `use(name, leaf)` with every Tensor and Weight under `part`.
template <class Part>
void visit(Part& part, const auto& use, const std::string& name = "") {
  const auto descend = [&](const std::string& key, auto& child) {
    visit(child, use, name.empty() ? key : name + "." + key);
  };
  if constexpr (std::is_same_v<Part, Tensor> || std::is_same_v<Part, Weight>) {
    use(name, part);
  } else if constexpr (requires { part.has_value(); }) {
    if (part) visit(*part, use, name);
  } else if constexpr (requires { part.size(); }) {
    for (size_t i = 0; i < part.size(); ++i) descend(std::to_string(i), part[i]);
  } else {
    part.parts(descend);
  }
}

inline Tensor& value_of(Tensor& tensor) { return tensor; }
inline Tensor& value_of(Weight& weight) { return weight.value; }

template <class Module>
NamedTensors parameters(Module module, const std::string& prefix = "") {
  NamedTensors found;
  visit(module, [&](const std::string& name, auto& leaf) { found[name] = value_of(leaf); }, prefix);
  return found;
}

template <class Module>
int64_t parameter_count(const Module& module) {
  int64_t count = 0;
  for (const auto& [name, tensor] : parameters(module)) count += tensor.numel();
  return count;
}

/// The same module, passing gradients to its inputs but not to its parameters.
template <class Module>
Module frozen(Module module) {
  visit(module, [](const std::string&, auto& leaf) { leaf = {value_of(leaf).detach()}; });
  return module;
}

/// The same module, for use many times in one graph, as in a loop over time. The results are the
/// same, but the steps share the work on each weight's gradient, and its copy in 16 bits.
template <class Module>
Module repeated(Module module) {
  visit(module, [](const std::string&, auto& leaf) {
    if constexpr (std::is_same_v<decltype(leaf), Weight&>) leaf = with_repeats(leaf);
  });
  return module;
}

/// A frozen module with tensors of its own.
template <class Module>
Module frozen_copy(Module module) {
  visit(module, [](const std::string&, auto& leaf) { leaf = {value_of(leaf).detach().clone()}; });
  return module;
}

}  // namespace reverie::nn
