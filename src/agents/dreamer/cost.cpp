#include <algorithm>
#include <array>

#include "agents/dreamer/agent.h"
#include "agents/dreamer/networks.h"

namespace reverie::dreamer {
namespace {

/// The cost of a forward pass over one state: the number of multiplications, and the number of
/// floats kept for the backward pass.
struct Pass {
  double products = 0;
  double floats = 0;

  Pass operator+(const Pass& other) const {
    return {.products = products + other.products, .floats = floats + other.floats};
  }
};

Pass block(double inputs, double units) {
  return {.products = inputs * units, .floats = 2 * units};
}
Pass output(double inputs, double units) { return {.products = inputs * units, .floats = units}; }

/// Returns the cost of the encoder's four convolutions. The decoder's convolutions cost the same,
/// or about the same if they are wide.
Pass convolutions(const Field& image, const ModelSize& size) {
  const bool wide = size.recipe.wide_convolutions;
  const double places = wide && !size.strided ? 4 : 1;  // Pixels computed per pooled pixel.
  Pass pass;
  auto pixels = static_cast<double>(image.shape[0] * image.shape[1]);
  auto inputs = static_cast<double>(image.shape[2]);
  for (const double factor : wide ? std::array{2, 3, 4, 4} : std::array{1, 2, 4, 8}) {
    const double outputs = factor * static_cast<double>(size.conv_multiplier);
    pixels /= 4;
    pass = pass + Pass{.products = (wide ? 25 : 16) * places * inputs * outputs * pixels,
                       .floats = (1 + places) * outputs * pixels};
    inputs = outputs;
  }
  return pass;
}

}  // namespace

UpdateCost estimate_update(const Spaces& spaces, const Config& config) {
  const bool plain = config.kernels == "plain" || config.precision == "float16";
  const ModelSize size = config.sizes();
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  const double d = real(size.recurrent_units);
  const double u = real(size.dense_units);
  const double z = real(size.latent_width());
  const double m = real(size.conv_multiplier);
  double a = 0;
  bool discrete = true;
  for (const auto& [key, field] : spaces.action) {
    a += real(field.width());
    discrete = discrete && field.is_discrete();
  }
  const double f = plain ? d + z : d;  // Fused kernels look up the one-hot latent almost for free.

  const auto head = [&](double inputs, double outputs) {
    Pass pass = block(inputs, u) + output(u, outputs);
    for (int64_t i = 1; i < size.layers; ++i) pass = pass + block(u, u);
    return pass;
  };
  const Recipe& recipe = size.recipe;
  const auto outcome = [&](double outputs) {
    return recipe.shallow_heads ? block(f, u) + output(u, outputs) : head(f, outputs);
  };
  const Pass twohot_head = head(f, 255);
  const Pass actor = discrete || recipe.one_actor_trunk ? head(f, a) : head(f, a) + head(f, a);
  const Pass core = recipe.block_gru ? block(d, u) + block(f - d, u) + block(a, u) +
                                           block(d / kGroups + 3 * u, d) +
                                           output(d / kGroups, 3 * d) + block(u, u)
                                     : block(f - d + a, u) + output(d + u, 3 * d);
  const Pass step = core + block(d, u) + output(u, z) + Pass{.floats = d};
  Pass coding = head(0, 0) + head(f, 0);
  double o = 0;
  double e = u;
  for (const auto& [key, field] : spaces.observation) {
    const double width = real(field.width());
    o += width;
    if (field.is_image()) {
      const double map = width / real(field.shape[2]) * m / (recipe.wide_convolutions ? 64 : 32);
      const Pass learning = size.decodes_images ? convolutions(field, size) : output(map, map);
      coding = coding + convolutions(field, size) + learning + output(f, map);
      e += map;
    } else {
      coding = coding + Pass{.products = 2 * width * u};
    }
  }
  const Pass world = coding + step + block(e + d, u) + output(u, z) + outcome(255) + outcome(1);

  // A backward pass costs two forward passes: one for the inputs' gradients, one for the weights'.
  double world_products = 3 * world.products + z * (3 * u + e);
  double world_floats = 1.5 * world.floats + 12 * z + 5 * o;
  double dream_products = 2.5 * (actor + twohot_head).products +
                          (step + outcome(255) + twohot_head + outcome(1)).products;
  double dream_floats = (actor + twohot_head).floats + d + 255 + 5 * real(size.categoricals);
  const bool through_dynamics = !discrete && !recipe.reinforces_values;
  if (through_dynamics) {
    dream_products += (step + twohot_head + twohot_head).products + 3 * z * u;
    dream_floats += (step + twohot_head).floats;
  }

  const double members = real(size.ensemble_members);
  const Pass member = head(f + a, z);
  world_products += 3 * members * member.products;
  world_floats += members * (member.floats + 6 * z);
  dream_products += members * (through_dynamics ? 2 * (member.products + z * u) : member.products);
  if (through_dynamics) dream_floats += members * (member.floats + 2 * z);

  if (!size.dreams) {
    // Each step passes through the actor or a critic head about 11 times, plus once for every two
    // discrete choices. Computing the choices' Q-values stores a whole action for each choice.
    const nn::MlpShape shape = direct_mlp(spaces, size);
    const double units = real(shape.units);
    const double choices = real(ActionLayout(spaces.action).choices());
    const Pass direct = block(real(shape.inputs) + a, units) +
                        Pass{.products = real(shape.layers - 1) * units * units};
    world_products +=
        config.train_critic ? (11 + std::min(choices, 64.0) / 2) * direct.products : 0;
    world_floats += 2 * direct.floats + choices * a / real(config.batch_slots());
  }

  const double slots = real(config.batch_slots());
  const double horizon = config.train_critic ? real(config.horizon) : 0;
  // If the critic's loss trains the world model, the posterior's autograd graph stays in memory
  // during imagination.
  const double held = config.replay_value_scale > 0 ? world_floats / 2 : 0;
  const double bytes = (plain ? 4 : 1) * sizeof(float) * slots *
                       std::max(world_floats, held + horizon * dream_floats);
  return {.operations = 2 * slots * (world_products + horizon * dream_products), .bytes = bytes};
}

}  // namespace reverie::dreamer
