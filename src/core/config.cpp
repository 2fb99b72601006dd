#include "core/config.h"

#include <array>
#include <stdexcept>
#include <string_view>

namespace reverie {
namespace {

constexpr int64_t kEnsembleMembers = 8;

struct NamedSize {
  std::string_view name;
  ModelSize size;
};

// clang-format off
constexpr std::array<NamedSize, 9> kSizes = {{
    //            D     U  L   m   K   C
    {"nano",  {  16,   16, 1,  2,  4,  4}},
    {"micro", {  32,   32, 1,  4,  8,  8}},
    {"mini",  {  64,   64, 1,  8, 16, 16}},
    {"XXS",   { 128,  128, 1, 16, 32, 32}},
    {"XS",    { 256,  256, 1, 24, 32, 32}},
    {"S",     { 512,  512, 2, 32, 32, 32}},
    {"M",     {1024,  640, 3, 48, 32, 32}},
    {"L",     {2048,  768, 4, 64, 32, 32}},
    {"XL",    {4096, 1024, 5, 96, 32, 32}},
}};
// clang-format on

}  // namespace

std::vector<std::string> model_size_names() {
  std::vector<std::string> names;
  names.reserve(kSizes.size());
  for (const NamedSize& row : kSizes) names.emplace_back(row.name);
  return names;
}

Config Config::defaults() const {
  Config usual;
  if (clones()) usual.gamma = 0.99;
  if (is_offline()) usual.evaluation_interval = 10;  // An iteration is a whole epoch.
  return usual;
}

Scaling Config::scaling() const {
  return {.symlog = clones() ? symlog_obs.value_or(false) : symlog_obs, .pixel_range = pixel_range};
}

ModelSize Config::sizes() const {
  for (const auto& [name, size] : kSizes) {
    if (name != model_size) continue;
    return {.recurrent_units = model.recurrent_units.value_or(size.recurrent_units),
            .dense_units = model.dense_units.value_or(size.dense_units),
            .layers = model.layers.value_or(size.layers),
            .conv_multiplier = model.conv_multiplier.value_or(size.conv_multiplier),
            .categoricals = model.categoricals.value_or(size.categoricals),
            .classes = model.classes.value_or(size.classes),
            .ensemble_members = use_curiosity ? kEnsembleMembers : 0,
            .bounds_actions = bound_dynamics_actions};
  }
  throw std::invalid_argument("there is no model size " + model_size);
}

}  // namespace reverie
