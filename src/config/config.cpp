#include "config/config.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

namespace reverie {
namespace {

constexpr int64_t kEnsembleMembers = 8;

struct NamedSize {
  std::string_view name;
  int64_t recipe;
  std::array<int64_t, 6> dimensions;
};

// clang-format off
constexpr std::array<NamedSize, 16> kSizes = {{
    //                   D     U  L   m   K   C
    {"nano",  2023, {   16,   16, 1,  2,  4,  4}},
    {"micro", 2023, {   32,   32, 1,  4,  8,  8}},
    {"mini",  2023, {   64,   64, 1,  8, 16, 16}},
    {"XXS",   2023, {  128,  128, 1, 16, 32, 32}},
    {"XS",    2023, {  256,  256, 1, 24, 32, 32}},
    {"S",     2023, {  512,  512, 2, 32, 32, 32}},
    {"M",     2023, { 1024,  640, 3, 48, 32, 32}},
    {"L",     2023, { 2048,  768, 4, 64, 32, 32}},
    {"XL",    2023, { 4096, 1024, 5, 96, 32, 32}},
    {"1m",    2025, {  512,   64, 3,  4, 32,  4}},
    {"12m",   2025, { 2048,  256, 3, 16, 32, 16}},
    {"25m",   2025, { 3072,  384, 3, 24, 32, 24}},
    {"50m",   2025, { 4096,  512, 3, 32, 32, 32}},
    {"100m",  2025, { 6144,  768, 3, 48, 32, 48}},
    {"200m",  2025, { 8192, 1024, 3, 64, 32, 64}},
    {"400m",  2025, {12288, 1536, 3, 96, 32, 96}},
}};
// clang-format on

}  // namespace

std::vector<std::string> model_size_names(int64_t recipe) {
  std::vector<std::string> names;
  for (const NamedSize& row : kSizes) {
    if (row.recipe == recipe) names.emplace_back(row.name);
  }
  return names;
}

const Algorithm& Config::about() const {
  return *std::ranges::find(algorithms(), algorithm, &Algorithm::name);
}

Config Config::defaults() const {
  Config usual;
  about().set_defaults(*this, usual);
  if (is_offline()) usual.evaluation_interval = 10;  // An iteration is a whole epoch.
  return usual;
}

Recipe Config::recipe_parts() const {
  Recipe parts = recipe == 2025 ? kRecipe2025 : Recipe();
  if (dreams()) return parts;
  // Without imagination, the actor is recipe 2025's, but its continuous actions learn from the
  // critic's gradient.
  parts.one_actor_trunk = kRecipe2025.one_actor_trunk;
  parts.actor_output_scale = kRecipe2025.actor_output_scale;
  parts.reinforces_values = false;
  return parts;
}

std::optional<int64_t> Config::most_actions(std::optional<int64_t> time_limit) const {
  if (max_episode_steps || !time_limit) return max_episode_steps;
  const int64_t repeat = action_repeat.value_or(1);
  return (*time_limit + repeat - 1) / repeat;
}

Scaling Config::scaling() const {
  return {.symlog = about().has_world_model ? symlog_obs : symlog_obs.value_or(false),
          .pixel_range = pixel_range,
          .spares_classes = recipe_parts().classifies_observations,
          .brightens = brighten_images};
}

ModelSize Config::sizes() const {
  for (const NamedSize& row : kSizes) {
    if (row.name != model_size) continue;
    const auto [d, u, l, m, k, c] = row.dimensions;
    return {.recurrent_units = model.recurrent_units.value_or(d),
            .dense_units = model.dense_units.value_or(u),
            .layers = model.layers.value_or(l),
            .conv_multiplier = model.conv_multiplier.value_or(m),
            .categoricals = model.categoricals.value_or(k),
            .classes = model.classes.value_or(c),
            .ensemble_members = use_curiosity ? kEnsembleMembers : 0,
            .bounds_actions = bound_dynamics_actions,
            .strided = strided_convolutions,
            .decodes_images = decode_images,
            .actor_unimix = actor_unimix,
            .dreams = dreams(),
            .recipe = recipe_parts()};
  }
  throw std::invalid_argument("there is no model size " + model_size);
}

}  // namespace reverie
