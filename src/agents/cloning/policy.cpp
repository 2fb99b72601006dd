#include "agents/cloning/policy.h"

namespace reverie::cloning {

ClonedPolicy::ClonedPolicy(Model model, const PolicyOptions& options)
    : model_(std::move(model)), options_(options), queued_(options.rows) {
  if (const auto& memory = model_.network.encoder.memory)
    state_ = at::zeros({options.rows, memory->input.bias.value.size(0)}, nn::floats());
}

Arrays ClonedPolicy::act(const Arrays& observation, const Array& first) {
  const nn::Backend::Scope scope(model_.backend);
  const c10::InferenceMode no_gradients;
  const Network& network = model_.network;
  const int64_t width = network.layout.width();

  Array is_due(DType::kBool, {options_.rows, 1});
  for (int64_t row = 0; row < options_.rows; ++row)
    is_due.values<bool>()[row] = first.values<bool>()[row] || queued_[row] == 0;
  const auto due = std::ranges::count(is_due.values<bool>(), true);
  if (due > 0 || state_.defined()) {
    const nn::Observations seen = model_.scale.to_model(observation);
    const Features features =
        network.encoder(seen, {.state = state_, .first = nn::to_tensor(first).unsqueeze(0)});
    state_ = features.last_state;
    if (due > 0) {
      const Tensor chunks = choose(features, seen.mask);
      queue_ = due == options_.rows ? chunks : at::where(nn::to_tensor(is_due), chunks, queue_);
    }
  }

  const int64_t chunk = queue_.size(1) / width;
  for (int64_t row = 0; row < options_.rows; ++row)
    queued_[row] = (is_due.values<bool>()[row] ? chunk : queued_[row]) - 1;
  Arrays actions = network.layout.from_vector(queue_.slice(1, 0, width));
  if (chunk > 1) queue_ = queue_.roll(-width, 1);
  ++steps_;
  return actions;
}

Tensor ClonedPolicy::choose(const Features& features, const Tensor& mask) const {
  const Network& network = model_.network;
  const nn::ActionLayout& layout = network.layout;
  const bool explores = options_.mode == Mode::kExplore;
  const uint64_t seed = derive(options_.seed, steps_);
  const auto normal = [&](int64_t width) {
    if (!explores) return at::zeros({options_.rows, width}, nn::floats());
    return nn::to_tensor(normal_noise(derive(seed, 1), 1, options_.rows, width))[0];
  };

  Tensor chosen = at::zeros({options_.rows, 0}, nn::floats());
  if (network.policy) {
    const ActionDistribution policy = network.distribution(network.trunk(features), mask);
    const auto uniform = [&] {
      return nn::to_tensor(uniform_noise(seed, 1, options_.rows, layout.choices()))[0];
    };
    chosen = explores ? policy.sample(uniform(), normal(policy.mean.size(1)), layout)
                      : policy.mode(layout);
  }
  if (!network.flow) return chosen;
  return nn::join({chosen, network.flow->sample(features, chosen, normal(network.flow->width))});
}

}  // namespace reverie::cloning
