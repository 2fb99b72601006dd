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

/// A parameter whose repeated uses can share work (see `repeated`). It is a linear layer's matrix,
/// [inputs, outputs], a bias, or a norm's gain or shift.
struct Weight {
  Tensor value;
  std::shared_ptr<Repeats> repeats;  // Set by `repeated`.
};

/// Returns the weight with `repeats` set, unless it is already set or the current kernels would not
/// use it.
Weight with_repeats(const Weight& weight);

/// Makes the tensors of new modules, on the current device.
class Initializer {
 public:
  explicit Initializer(uint64_t seed) : seed_(seed) {}
  /// Returns an initializer whose tensors have shapes but no memory.
  static Initializer shapes_only();

  /// Chooses between layer norms after layers without a bias, and RMS norms after layers with one.
  Initializer& with_rms_layers(bool rms) {
    rms_ = rms;
    return *this;
  }
  bool has_rms_layers() const { return rms_; }

  /// Returns a parameter drawn from a truncated normal. Its variance is
  /// scale² · 2 / (fan_in + fan_out), or scale² / fan_in for RMS layers.
  Tensor random(at::IntArrayRef shape, int64_t fan_in, int64_t fan_out, double scale = 1);
  /// Returns a parameter drawn uniformly from ±1/√fan_in, as in PyTorch's linear layers.
  Tensor uniform(at::IntArrayRef shape, int64_t fan_in);
  Tensor constant(at::IntArrayRef shape, float value) const;

 private:
  /// Returns uniform values in [0, 1). They stay on the host, because a GPU would have to compile
  /// some of the initialisation's operations at their first use.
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

/// Returns a view of the module that passes gradients to its inputs but not to its parameters.
template <class Module>
Module frozen(Module module) {
  visit(module, [](const std::string&, auto& leaf) { leaf = {value_of(leaf).detach()}; });
  return module;
}

/// Returns a view of the module for use many times in one autograd graph, as in a loop over time.
/// The results do not change. The uses share the work on each weight's gradient, and share one
/// 16-bit copy of each weight.
template <class Module>
Module repeated(Module module) {
  visit(module, [](const std::string&, auto& leaf) {
    if constexpr (std::is_same_v<decltype(leaf), Weight&>) leaf = with_repeats(leaf);
  });
  return module;
}

/// Returns a frozen copy of the module that shares no tensors with the original.
template <class Module>
Module frozen_copy(Module module) {
  visit(module, [](const std::string&, auto& leaf) { leaf = {value_of(leaf).detach().clone()}; });
  return module;
}

}  // namespace reverie::nn
