#include "nn/linear.h"

#include <ATen/core/LegacyTypeDispatch.h>

#include <algorithm>
#include <utility>

#include "kernels/one_hot.h"
#include "nn/fused.h"
#include "nn/precision.h"
#include "nn/product.h"

namespace reverie::nn {
namespace {

/// [N, groups·width] → [groups, N, width], without a copy.
Tensor by_group(const Tensor& x, int64_t groups) {
  return x.unflatten(1, {groups, -1}).transpose(0, 1);
}

/// One part of a layer's input, and the rows of the weight that it meets.
struct Term {
  Tensor x;  // Values, or the classes of a one-hot part.
  int64_t first_row;
  int64_t width;
  int64_t groups = 1;

  bool is_one_hot() const { return x.scalar_type() == at::kLong; }
  Tensor split(const Tensor& columns) const { return by_group(columns, groups); }
  Tensor rows_of(const Tensor& weight) const {
    return width == weight.size(0) ? weight : weight.narrow(0, first_row, width);
  }

  void add_product(const Tensor& weight, const Tensor& y, bool add) const {
    const Tensor table = rows_of(weight);
    if (groups > 1) return multiply_each(split(x), split(table), split(y), add);
    if (!is_one_hot()) return multiply(x, table, y, add);
    Shares(y.size(0), y.size(1) * x.size(1) / 8).run([&](RowRange rows) {
      return std::bind_front(kernels::gather_sum, rows.in<int64_t>(x), RowRange{0, width}.in(table),
                             rows.out(y), add);
    });
  }

  void add_weight_gradient(const Tensor& dy, const Tensor& dweight) const {
    const Tensor table = rows_of(dweight);
    if (groups > 1) return multiply_each(split(x).mT(), split(dy), split(table), true);
    if (!is_one_hot()) return multiply(x.t(), dy, table, true);
    const RowRange all{.begin = 0, .end = dy.size(0)};
    Shares(x.size(1), dy.numel() / 4).run([&](RowRange categoricals) {
      return std::bind_front(kernels::scatter_add, all.in<int64_t>(x), all.in(dy),
                             categoricals.begin, categoricals.end, RowRange{0, width}.out(table));
    });
  }
};

}  // namespace

/// What the uses of one weight in one graph share in the backward pass.
class Repeats {
 public:
  explicit Repeats(Tensor weight) : weight_(std::move(weight)) {}

  /// The term's rows of the weight, transposed in memory, which is faster to multiply by.
  const Tensor& transposed(const Term& term) {
    Tensor& copy = transposed_[{term.first_row, term.width}];
    if (!copy.defined()) copy = term.rows_of(weight_).t().contiguous();
    return copy;
  }

  /// Adds one use's share of the weight's gradient. Short uses wait to form one tall product.
  void add(const Term& term, const Tensor& dy) {
    constexpr int64_t kTallEnough = 128;
    if (!gradient_.defined()) gradient_ = at::zeros(weight_.sizes(), at::kFloat);
    if (dy.size(0) >= kTallEnough) return term.add_weight_gradient(dy, gradient_);
    Waiting& waiting = waiting_[{term.first_row, term.width}];
    waiting.x.push_back(term.x);
    waiting.dy.push_back(dy);
    waiting.groups = term.groups;
  }

  Tensor take_gradient() {
    for (const auto& [rows, waiting] : std::exchange(waiting_, {})) {
      const Term term{.x = at::cat(waiting.x),
                      .first_row = rows.first,
                      .width = rows.second,
                      .groups = waiting.groups};
      term.add_weight_gradient(at::cat(waiting.dy), gradient_);
    }
    transposed_.clear();
    return std::exchange(gradient_, {});
  }

 private:
  using Rows = std::pair<int64_t, int64_t>;  // The first, and how many.
  struct Waiting {
    std::vector<Tensor> x;
    std::vector<Tensor> dy;
    int64_t groups = 1;
  };

  Tensor weight_;
  Tensor gradient_;
  std::map<Rows, Tensor> transposed_;
  std::map<Rows, Waiting> waiting_;
};

namespace {

/// A first input that is not simply joined to the rest, as its product.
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

bool fuses_product(const Weight& weight) {
  return fuses(weight.value) && current_precision() != at::kHalf;
}

/// A fused layer's graph inputs are the weight, then what is added, then the terms' sources.
struct LinearBackward {
  Tensor weight;
  std::shared_ptr<Repeats> repeats;
  std::vector<int64_t> addend_ranks;  // 1 for a bias, 2 for a premultiplied input.
  std::vector<Term> terms;

  std::vector<Tensor> operator()(const Tensor& dy, const std::vector<bool>& needed) const {
    std::vector<Tensor> gradients = {needed[0] ? weight_gradient(dy) : Tensor()};
    const auto add = [&](const auto& gradient) {
      gradients.push_back(needed[gradients.size()] ? gradient() : Tensor());
    };
    for (const int64_t rank : addend_ranks) add([&] { return rank == 1 ? dy.sum(0) : dy; });
    for (const Term& term : terms) add([&] { return input_gradient(term, dy); });
    return gradients;
  }

  Tensor weight_gradient(const Tensor& dy) const {
    if (repeats) {
      for (const Term& term : terms) repeats->add(term, dy);
      return {};
    }
    Tensor dweight = at::zeros(weight.sizes(), at::kFloat);
    for (const Term& term : terms) term.add_weight_gradient(dy, dweight);
    return dweight;
  }

  Tensor input_gradient(const Term& term, const Tensor& dy) const {
    const Tensor dx = at::empty({dy.size(0), term.groups * term.width}, at::kFloat);
    const Tensor table = repeats ? repeats->transposed(term) : term.rows_of(weight).t();
    if (term.groups > 1) {
      multiply_each(term.split(dy), table.unflatten(0, {term.groups, -1}), term.split(dx));
    } else {
      multiply(dy, table, dx);
    }
    return term.is_one_hot() ? dx.view({dy.size(0), term.x.size(1), -1}) : dx;
  }
};

/// From one row for all, or one for each.
void fill_rows(const Tensor& y, const Tensor& source) {
  const int64_t stride = source.dim() == 1 ? 0 : y.size(1);
  TORCH_CHECK(source.size(-1) == y.size(1) && (stride == 0 || source.size(0) == y.size(0)),
              "linear: cannot add ", source.sizes(), " to ", y.sizes());
  Shares(y).run([&](RowRange rows) {
    return
        [out = rows.out(y), from = source.const_data_ptr<float>() + rows.begin * stride, stride] {
          for (size_t i = 0; i < out.count; ++i) std::copy_n(from + i * stride, out.width, out[i]);
        };
  });
}

Tensor sum_of(std::span<const Tensor> addends, std::span<const Term> terms, const Tensor& weight) {
  const at::AutoDispatchBelowADInplaceOrView no_history;
  const Tensor y = at::empty({terms[0].x.size(0), weight.size(1)}, at::kFloat);
  bool started = false;
  for (const Tensor& addend : addends) {
    if (std::exchange(started, true)) {
      y.add_(addend);
    } else {
      fill_rows(y, addend.contiguous());
    }
  }
  for (const Term& term : terms) {
    TORCH_CHECK(term.x.dim() == 2 && term.x.size(0) == y.size(0), "linear: the parts' rows differ");
    term.add_product(weight, y, std::exchange(started, true));
  }
  return y;
}

Tensor fused_linear(const Inputs& inputs, const Weight& weight, const Tensor& bias) {
  LinearBackward backward{.weight = data_of(weight.value), .repeats = weight.repeats};
  std::vector<Tensor> addends;
  std::vector<Tensor> sources;
  if (bias.defined()) addends.push_back(bias);
  int64_t row = 0;
  const auto add_term = [&](const Tensor& x, int64_t width, const Tensor& source) {
    backward.terms.push_back({.x = data_of(x), .first_row = row, .width = width});
    sources.push_back(source);
    row += width;
  };
  for (const Input& input : inputs) {
    if (const auto* done = std::get_if<Premultiplied>(&input)) {
      addends.push_back(done->product);
      row += done->width;
    } else if (const auto* grouped = std::get_if<Grouped>(&input)) {
      add_term(grouped->x, grouped->x.size(1) / grouped->count, grouped->x);
      backward.terms.back().groups = grouped->count;
    } else if (const auto* hot = std::get_if<OneHot>(&input)) {
      add_term(hot->classes, hot->width(), hot->probs.defined() ? hot->probs : hot->classes);
    } else {
      const auto& x = std::get<Tensor>(input);
      add_term(x, x.size(1), x);
    }
  }

  for (const Tensor& addend : addends) backward.addend_ranks.push_back(addend.dim());
  const Tensor y = sum_of(addends, backward.terms, backward.weight);

  std::vector<Tensor> graph_inputs = {weight.value};
  graph_inputs.insert(graph_inputs.end(), addends.begin(), addends.end());
  graph_inputs.insert(graph_inputs.end(), sources.begin(), sources.end());
  return with_gradient(y, graph_inputs, std::move(backward));
}

}  // namespace

Tensor linear(const Inputs& inputs, const Weight& weight, const Tensor& bias) {
  return fuses_product(weight) ? fused_linear(inputs, weight, bias)
                               : plain_linear(inputs, weight, bias);
}

void prepare_for_repeats(Weight& weight) {
  if (!fuses_product(weight)) {
    weight.value = narrowed(weight.value);
    return;
  }
  const Tensor values = data_of(weight.value);
  weight.repeats = std::make_shared<Repeats>(values);
  // Autograd reaches this node only after all the uses, which leave their shares with `repeats`.
  weight.value = with_final_gradient(
      values, weight.value, [repeats = weight.repeats](const Tensor&, const std::vector<bool>&) {
        return std::vector{repeats->take_gradient()};
      });
}

}  // namespace reverie::nn
