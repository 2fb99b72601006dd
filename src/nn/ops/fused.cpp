#include "nn/ops/fused.h"

#include <ATen/core/LegacyTypeDispatch.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include <algorithm>

namespace reverie::nn {
namespace {

using torch::autograd::Node;
using torch::autograd::variable_list;

/// The autograd node of every fused operation, which calls the backward function that it is given.
/// libtorch's own custom functions have more overhead than a small model's kernels take to run.
struct Fused final : Node {
  variable_list apply(variable_list&& outputs) override {
    TORCH_CHECK(backward, "a second backward pass needs keep_graph=true in the first");
    const at::AutoDispatchBelowADInplaceOrView no_history;
    std::vector<bool> needed(num_outputs());
    for (size_t i = 0; i < needed.size(); ++i) needed[i] = task_should_compute_output(i);
    variable_list gradients = backward(variable_list(std::move(outputs)), needed);
    gradients.resize(needed.size());
    return gradients;
  }

  void release_variables() override {
    backward = nullptr;
    remake = nullptr;
  }

  JointBackward backward;
  Saved remake;
};

/// Makes a Fused node. The pointer type that holds a node depends on the version of libtorch.
template <class Pointer = decltype(torch::autograd::Edge::function)>
auto new_node() {
  if constexpr (std::is_same_v<Pointer, std::shared_ptr<Node>>) {
    return Pointer(new Fused(), [](auto* node) { deleteNode(node); });
  } else {
    return Pointer(c10::make_intrusive<std::conditional_t<true, Fused, Pointer>>());
  }
}

bool takes_gradient(at::TensorList inputs) {
  return c10::GradMode::is_enabled() && std::ranges::any_of(inputs, [](const Tensor& x) {
           return x.defined() && x.requires_grad();
         });
}

std::vector<Tensor> tie(at::TensorList outputs, at::TensorList inputs, JointBackward backward) {
  const auto node = new_node();
  dynamic_cast<Fused&>(*node).backward = std::move(backward);
  node->set_next_edges(torch::autograd::collect_next_edges(inputs));
  std::vector<Tensor> tied;
  for (const Tensor& output : outputs) {
    // Set the history on an alias, so that `backward` can hold the output without a reference
    // cycle.
    torch::autograd::set_history(tied.emplace_back(output.tensor_data()), node);
  }
  return tied;
}

Tensor tie(const Tensor& output, at::TensorList inputs, Backward backward, bool always) {
  if (!takes_gradient(inputs)) return output;
  return tie(output, inputs,
             [always, backward = std::move(backward)](const variable_list& gradients,
                                                      const std::vector<bool>& needed) {
               if (gradients[0].defined()) return backward(gradients[0].contiguous(), needed);
               return always ? backward({}, needed) : variable_list();
             })[0];
}

}  // namespace

Tensor with_gradient(const Tensor& output, at::TensorList inputs, Backward backward, Saved remake) {
  Tensor tied = tie(output, inputs, std::move(backward), false);
  if (remake && tied.grad_fn()) dynamic_cast<Fused&>(*tied.grad_fn()).remake = std::move(remake);
  return tied;
}

Saved save(const Tensor& x, Tensor values) {
  const auto* const maker = dynamic_cast<const Fused*>(x.grad_fn().get());
  if (maker != nullptr && maker->remake) return maker->remake;
  return [values = std::move(values)] { return values; };
}

std::vector<Tensor> with_gradients(at::TensorList outputs, at::TensorList inputs,
                                   JointBackward backward) {
  if (!takes_gradient(inputs)) return outputs.vec();
  return tie(outputs, inputs,
             [backward = std::move(backward)](const variable_list& gradients,
                                              const std::vector<bool>& needed) {
               return std::ranges::any_of(gradients, &Tensor::defined) ? backward(gradients, needed)
                                                                       : variable_list();
             });
}

Tensor with_final_gradient(const Tensor& output, const Tensor& input, Backward backward) {
  return tie(output, input, std::move(backward), true);
}

}  // namespace reverie::nn
