#include "nn/layers.h"

namespace reverie::nn {
namespace {

Weight random_weight(int64_t inputs, int64_t outputs, Initializer& init, double scale = 1) {
  return {.value = init.random({inputs, outputs}, inputs, outputs, scale)};
}

}  // namespace

Block::Block(int64_t inputs, int64_t units, Initializer& init)
    : weight(random_weight(inputs, units, init)), norm(units, init) {}

std::vector<Premultiplied> Block::premultiply(const Tensor& x, int64_t steps) const {
  std::vector<Premultiplied> products;
  for (const Tensor& product : linear({x}, weight).chunk(steps)) {
    products.push_back({.product = product, .width = x.size(1)});
  }
  return products;
}

Mlp::Mlp(MlpShape shape, Initializer& init) {
  for (int64_t i = 0; i < shape.layers; ++i) {
    blocks.emplace_back(i == 0 ? shape.inputs : shape.units, shape.units, init);
  }
}

Tensor Mlp::operator()(const Inputs& x) const {
  Tensor y = blocks[0](x);
  for (const Block& block : std::span(blocks).subspan(1)) y = block({y});
  return y;
}

Linear::Linear(int64_t inputs, int64_t outputs, Initializer& init, double scale)
    : weight(random_weight(inputs, outputs, init, scale)), bias{init.constant({outputs}, 0)} {}

Linear Linear::uniform(int64_t inputs, int64_t outputs, Initializer& init) {
  return {{.value = init.uniform({inputs, outputs}, inputs)},
          {.value = init.uniform({outputs}, inputs)}};
}

Head::Head(MlpShape shape, int64_t outputs, Initializer& init, double output_scale)
    : mlp(shape, init), out(shape.units, outputs, init, output_scale) {}

Head Head::silent(MlpShape shape, int64_t outputs, Initializer& init) {
  Head head(shape, outputs, init);
  head.out.weight.value = init.constant({shape.units, outputs}, 0);
  return head;
}

Gru::Gru(int64_t inputs, int64_t units, Initializer& init)
    : weight(random_weight(units + inputs, 3 * units, init)), norm(3 * units, init) {}

// As in the DreamerV3 author's code, a grouped layer's fan-in is summed over all its groups.
BlockGru::BlockGru(int64_t inputs, int64_t units, Initializer& init)
    : hidden{init.random({units / kGroups + inputs, units}, units + kGroups * inputs, units)},
      norm(units, init),
      gates{init.random({units / kGroups, 3 * units}, units, 3 * units)},
      bias{init.constant({3 * units}, 0)} {}

}  // namespace reverie::nn
