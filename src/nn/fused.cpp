#include "nn/fused.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>

namespace reverie::nn {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr int64_t kSmallestShare = 16384;  // Elements; less work does not repay waking a thread.

struct Call : torch::CustomClassHolder {
  Tensor output;
  size_t input_count = 0;
  Backward backward;
  bool always = false;
};

/// The one autograd node type: its backward pass is whatever the call brings.
struct Fused : torch::autograd::Function<Fused> {
  static Tensor forward(AutogradContext* context, at::TensorList /*inputs*/,
                        const c10::intrusive_ptr<Call>& call) {
    context->set_materialize_grads(false);
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    return std::move(call->output);
  }

  static variable_list backward(AutogradContext* context, const variable_list& outputs) {
    const auto call =
        c10::static_intrusive_pointer_cast<Call>(context->saved_data["call"].toCapsule());
    std::vector<bool> needed(call->input_count);
    for (size_t i = 0; i < needed.size(); ++i) needed[i] = context->needs_input_grad(i);
    variable_list gradients;
    if (outputs[0].defined()) {
      gradients = call->backward(outputs[0].contiguous(), needed);
    } else if (call->always) {
      gradients = call->backward({}, needed);
    }
    gradients.resize(needed.size() + 1);  // The call is an argument too.
    return gradients;
  }
};

Tensor tie(const Tensor& output, at::TensorList inputs, Backward backward, bool always) {
  if (!c10::GradMode::is_enabled() || std::ranges::none_of(inputs, &Tensor::requires_grad)) {
    return output;
  }
  auto call = c10::make_intrusive<Call>();
  call->output = output.tensor_data();  // An alias, so that `backward` may hold the output.
  call->input_count = inputs.size();
  call->backward = std::move(backward);
  call->always = always;
  return Fused::apply(inputs, call);
}

}  // namespace

Shares::Shares(int64_t count, int64_t cost)
    : count_(count),
      size_(std::clamp<int64_t>(std::min(count, count * cost / kSmallestShare), 1,
                                at::get_num_threads())) {}

void Shares::run(c10::function_ref<void(RowRange, int64_t)> work) const {
  at::parallel_for(0, size_, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      work({.begin = count_ * i / size_, .end = count_ * (i + 1) / size_}, i);
    }
  });
}

Tensor with_gradient(const Tensor& output, at::TensorList inputs, Backward backward) {
  return tie(output, inputs, std::move(backward), false);
}

Tensor with_final_gradient(const Tensor& output, const Tensor& input, Backward backward) {
  return tie(output, input, std::move(backward), true);
}

}  // namespace reverie::nn
