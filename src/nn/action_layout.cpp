#include "nn/action_layout.h"

#include "nn/ops/categorical.h"

namespace reverie::nn {

ActionLayout::ActionLayout(Space space) : space_(std::move(space)) {
  for (const auto& [key, field] : space_) {
    if (field.is_discrete()) classes_.push_back(field.classes);
    (field.is_discrete() ? choices_ : values_) += field.width();
  }
}

std::vector<Tensor> ActionLayout::split(const Tensor& x) const {
  if (classes_.empty()) return {};
  if (classes_[0] == x.size(-1)) return {x};
  return x.narrow(-1, 0, choices_).split_with_sizes(classes_, -1);
}

std::vector<Tensor> ActionLayout::split(const Tensor& scores, const Tensor& mask) const {
  std::vector<Tensor> fields = split(scores);
  if (!mask.defined()) return fields;
  const std::vector<Tensor> legal = split(mask);
  for (size_t i = 0; i < fields.size(); ++i)
    fields[i] = fields[i].masked_fill(~never_empty(legal[i]), -INFINITY);
  return fields;
}

Tensor ActionLayout::to_vector(const Arrays& actions) const {
  std::vector<Tensor> parts;
  for (const bool discrete : {true, false}) {
    for (const auto& [key, field] : space_) {
      if (field.is_discrete() != discrete) continue;
      const Tensor x = to_tensor(actions.at(key));
      parts.push_back(discrete ? nn::one_hot(x, field.classes) : x);
    }
  }
  return join(parts);
}

Arrays ActionLayout::from_vector(const Tensor& actions) const {
  Arrays arrays;
  int64_t next_choice = 0;
  int64_t next_value = choices_;
  for (const auto& [key, field] : space_) {
    int64_t& next = field.is_discrete() ? next_choice : next_value;
    const Tensor part = actions.narrow(-1, next, field.width());
    arrays[key] = to_array(field.is_discrete() ? part.argmax(-1) : part);
    next += field.width();
  }
  return arrays;
}

Tensor ActionLayout::best(const Tensor& scores) const {
  std::vector<Tensor> parts = split(scores);
  for (Tensor& part : parts) part = nn::one_hot(part.argmax(-1), part.size(-1));
  return join(parts);
}

Tensor ActionLayout::legal(const Tensor& scores) const { return (scores > 0) | (best(scores) > 0); }

Tensor ActionLayout::random(const Tensor& uniform, const Tensor& mask) const {
  Tensor values = 2 * uniform.narrow(-1, choices_, values_) - 1;
  if (choices_ == 0) return values;
  const Tensor scores = uniform.narrow(-1, 0, choices_);
  return join({best(mask.defined() ? scores + 2 * mask : scores), values});
}

}  // namespace reverie::nn
