#include "dreamer/cost.h"

#include <algorithm>

namespace reverie::dreamer {
namespace {

/// A forward pass over one state: its multiplications, and the floats kept for a backward pass.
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

/// The encoder's four convolutions. The decoder's cost the same.
Pass convolutions(const Field& image, double multiplier) {
  Pass pass;
  auto pixels = static_cast<double>(image.shape[0] * image.shape[1]);
  auto inputs = static_cast<double>(image.shape[2]);
  for (const double outputs : {multiplier, 2 * multiplier, 4 * multiplier, 8 * multiplier}) {
    pixels /= 4;
    pass = pass + Pass{.products = 16 * inputs * outputs * pixels, .floats = 2 * outputs * pixels};
    inputs = outputs;
  }
  return pass;
}

}  // namespace

UpdateCost estimate_update(const Spaces& spaces, const Config& config) {
  const bool plain = config.kernels == "plain" || config.precision != "float32";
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
  const double f = plain ? d + z : d;  // Fused kernels look the latent up, almost for free.

  const auto head = [&](double inputs, double outputs) {
    Pass pass = block(inputs, u) + output(u, outputs);
    for (int64_t i = 1; i < size.layers; ++i) pass = pass + block(u, u);
    return pass;
  };
  const Pass twohot_head = head(f, 255);
  const Pass actor = discrete ? head(f, a) : head(f, a) + head(f, a);
  const Pass step =
      block(f - d + a, u) + output(d + u, 3 * d) + block(d, u) + output(u, z) + Pass{.floats = d};
  Pass coding = head(0, 0) + head(f, 0);
  double o = 0;
  double e = u;
  for (const auto& [key, field] : spaces.observation) {
    const double width = real(field.width());
    o += width;
    if (field.is_image()) {
      const double map = width / real(field.shape[2]) * m / 32;
      coding = coding + convolutions(field, m) + convolutions(field, m) + output(f, map);
      e += map;
    } else {
      coding = coding + Pass{.products = 2 * width * u};
    }
  }
  const Pass world = coding + step + block(e + d, u) + output(u, z) + twohot_head + head(f, 1);

  // A backward pass costs one forward pass for the inputs, and one for the weights.
  double world_products = 3 * world.products + z * (3 * u + e);
  double world_floats = 1.5 * world.floats + 12 * z + 5 * o;
  double dream_products = 2.5 * (actor + twohot_head).products +
                          (step + twohot_head + twohot_head + head(f, 1)).products;
  double dream_floats = (actor + twohot_head).floats + d + 255 + 5 * real(size.categoricals);
  if (!discrete) {
    dream_products += (step + twohot_head + twohot_head).products + 3 * z * u;
    dream_floats += (step + twohot_head).floats;
  }

  const double members = real(size.ensemble_members);
  const Pass member = head(f + a, z);
  world_products += 3 * members * member.products;
  world_floats += members * (member.floats + 6 * z);
  dream_products += (discrete ? 1 : 2) * members * (member.products + (discrete ? 0 : z * u));
  if (!discrete) dream_floats += members * (member.floats + 2 * z);

  const double slots = real(config.batch_slots());
  const double horizon = config.train_critic ? real(config.horizon) : 0;
  return {.operations = 2 * slots * (world_products + horizon * dream_products),
          .bytes = (plain ? 4 : 1) * sizeof(float) * slots *
                   std::max(world_floats, horizon * dream_floats)};
}

}  // namespace reverie::dreamer
