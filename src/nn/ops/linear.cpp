#include "nn/ops/linear.h"

#include <ATen/core/LegacyTypeDispatch.h>

#include <algorithm>
#include <utility>

#include "nn/ops/fused.h"
#include "nn/ops/matmul.h"
#include "nn/ops/repeats.h"
#include "nn/runtime/precision.h"

namespace reverie::nn {
namespace {

/// Returns a premultiplied or grouped input times its rows of the weight. Returns nothing for other
/// inputs, which are simply concatenated.
std::optional<Premultiplied> plain_product(const Input& input, const Weight& weight) {
  if (const auto* const done = std::get_if<Premultiplied>(&input)) return *done;
  const auto* const grouped = std::get_if<Grouped>(&input);
  if (grouped == nullptr) return std::nullopt;
  const Tensor x = by_group(narrowed(grouped->x), grouped->count);
  const Tensor table = by_group(narrowed(weight.value.narrow(0, 0, x.size(2))), grouped->count);
  return {{.product = widened(x.bmm(table)).transpose(0, 1).flatten(1), .width = x.size(2)}};
}

Tensor plain_linear(const Inputs& inputs, const Weight& weight, const Tensor& bias) {
  const std::optional<Premultiplied> done = plain_product(inputs.at(0), weight);
  std::vector<Tensor> parts;
  for (const Input& input : std::span(inputs).subspan(done ? 1 : 0)) {
    const auto* const hot = std::get_if<OneHot>(&input);
    parts.push_back(narrowed(hot == nullptr ? std::get<Tensor>(input) : hot->dense()));
  }
  Tensor y = done ? done->product : Tensor();
  if (const Tensor x = join(parts); x.defined()) {
    const Term term{.first_row = done ? done->width : 0, .width = x.size(1)};
    const Tensor product = widened(x.mm(narrowed(term.rows_of(weight.value))));
    y = done ? product + y : product;
  }
  return bias.defined() ? y + bias : y;
}

/// The backward pass of a fused linear layer. Its autograd inputs are the weight, then the addends,
/// then the source of each term.
struct LinearBackward {
  Tensor weight;
  std::shared_ptr<Repeats> repeats;
  std::shared_ptr<Repeats> bias_repeats;
  std::vector<int64_t> addend_ranks;  // 1 for a bias, 2 for a premultiplied input.
  std::vector<Term> terms;            // Without their values.
  std::vector<Saved> values;          // Each term's values, if the weight needs a gradient.
  std::vector<int64_t> class_counts;  // For each term: C if its source is probabilities, else 0.

  std::vector<Tensor> operator()(const Tensor& dy, const std::vector<bool>& needed) const {
    std::vector<Tensor> gradients = {needed[0] ? weight_gradient(dy) : Tensor()};
    const auto add = [&](const auto& gradient) {
      gradients.push_back(needed[gradients.size()] ? gradient() : Tensor());
    };
    for (const int64_t rank : addend_ranks) add([&] { return rank == 1 ? bias_gradient(dy) : dy; });
    for (size_t i = 0; i < terms.size(); ++i) add([&] { return input_gradient(i, dy); });
    return gradients;
  }

  Tensor weight_gradient(const Tensor& dy) const {
    const Tensor dweight = repeats ? Tensor() : at::zeros(weight.sizes(), at::kFloat);
    for (size_t i = 0; Term term : terms) {
      term.x = values[i++]();
      repeats ? repeats->add(term, dy) : term.add_weight_gradient(dy, dweight);
    }
    return dweight;
  }

  Tensor bias_gradient(const Tensor& dy) const {
    if (!bias_repeats) return dy.sum(0);
    bias_repeats->add_rows(dy);
    return {};
  }

  Tensor input_gradient(size_t i, const Tensor& dy) const {
    const Term& term = terms[i];
    const Tensor dx = term.input_gradient(
        dy, repeats && dy.is_cpu() ? repeats->transposed(term) : term.rows_of(weight).t());
    return class_counts[i] > 0 ? dx.view({dy.size(0), -1, class_counts[i]}) : dx;
  }
};

/// Fills `y` from `source`, which is either one row to repeat or a matrix of the same shape.
void fill_rows(const Tensor& y, const Tensor& source) {
  const int64_t stride = source.dim() == 1 ? 0 : y.size(1);
  TORCH_CHECK(source.size(-1) == y.size(1) && (stride == 0 || source.size(0) == y.size(0)),
              "linear: cannot add ", source.sizes(), " to ", y.sizes());
  const auto fill = [stride](kernels::In from, kernels::Out out) {
    for (size_t i = 0; i < out.count; ++i) std::copy_n(from.data + i * stride, out.width, out[i]);
  };
  ParallelRows(y).run([&](RowRange rows) {
    return task(fill, (stride == 0 ? RowRange{0, 1} : rows).in(source), rows.out(y));
  });
}

Tensor sum_of(std::span<const Tensor> addends, std::span<const Term> terms, const Tensor& weight) {
  const at::AutoDispatchBelowADInplaceOrView no_history;
  const Term& first = terms[0];
  Tensor y;
  bool started = !addends.empty();
  if (weight.is_cpu() || !started) {
    y = at::empty({first.x.size(0), weight.size(1)}, weight.options());
    if (started) fill_rows(y, addends[0].contiguous());
  } else if (addends[0].dim() == 2) {
    y = data_of(addends[0]);  // Reused in place, because a copy costs a kernel launch.
  } else if (first.groups == 1) {
    y = addends[0].addmm(first.x, first.rows_of(weight));  // Saves a launch for the bias.
    terms = terms.subspan(1);
  } else {
    y = addends[0].repeat({first.x.size(0), 1});
  }
  for (size_t i = 1; i < addends.size(); ++i) y.add_(addends[i]);
  for (const Term& term : terms) {
    TORCH_CHECK(term.x.dim() == 2 && term.x.size(0) == y.size(0), "linear: the parts' rows differ");
    term.add_product(weight, y, std::exchange(started, true));
  }
  return y;
}

/// Runs a linear layer on the fused kernels. The CPU's matmul rounds its own arguments and looks up
/// one-hot parts. A GPU's matmul needs dense arguments that are already in the current precision.
Tensor fused_linear(const Inputs& inputs, const Weight& weight, const Weight& bias) {
  const bool is_cpu = weight.value.is_cpu();
  const auto values = [&](const Weight& parameter) {
    return is_cpu ? data_of(parameter.value) : parameter.repeats->narrowed();
  };
  LinearBackward backward{
      .weight = values(weight), .repeats = weight.repeats, .bias_repeats = bias.repeats};
  std::vector<Tensor> graph_inputs = {weight.value};
  std::vector<Tensor> addends;
  const auto add_addend = [&](const Tensor& addend, const Tensor& source) {
    addends.push_back(addend);
    graph_inputs.push_back(source);
    backward.addend_ranks.push_back(addend.dim());
  };
  int64_t row = 0;
  const auto add_term = [&](const Tensor& x, int64_t width, const Tensor& source) {
    backward.terms.push_back({.x = operand(data_of(x)), .first_row = row, .width = width});
    if (weight.value.requires_grad()) backward.values.push_back(save(x, backward.terms.back().x));
    backward.class_counts.push_back(source.defined() && source.dim() == 3 ? source.size(2) : 0);
    graph_inputs.push_back(source);
    row += width;
  };

  if (bias.value.defined()) add_addend(values(bias), bias.value);
  for (const Input& input : inputs) {
    if (const auto* done = std::get_if<Premultiplied>(&input)) {
      TORCH_CHECK(row == 0, "linear: only the first input can be premultiplied");
      add_addend(done->product, done->product);
      row += done->width;
    } else if (const auto* grouped = std::get_if<Grouped>(&input)) {
      add_term(grouped->x, grouped->x.size(1) / grouped->count, grouped->x);
      backward.terms.back().groups = grouped->count;
    } else if (const auto* z = std::get_if<OneHot>(&input); z == nullptr) {
      const auto& x = std::get<Tensor>(input);
      add_term(x, x.size(1), x);
    } else if (z->hot.defined()) {
      add_term(z->hot, z->width(), z->hot);
    } else {
      add_term(is_cpu ? z->classes : z->detach().dense(), z->width(), z->probs);
    }
  }
  const Tensor y = sum_of(addends, backward.terms, backward.weight);
  for (Term& term : backward.terms) term.x.reset();
  return with_gradient(y, graph_inputs, std::move(backward));
}

}  // namespace

Tensor linear(const Inputs& inputs, const Weight& weight, const Weight& bias) {
  if (!fuses_product(weight.value)) return plain_linear(inputs, weight, bias.value);
  if (weight.value.is_cpu()) return fused_linear(inputs, weight, bias);
  return fused_linear(inputs, with_repeats(weight), with_repeats(bias));
}

}  // namespace reverie::nn
