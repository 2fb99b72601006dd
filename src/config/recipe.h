#pragma once

#include <cstdint>

namespace reverie {

/// The parts in which the two published versions of DreamerV3 differ. The usual values are those of
/// 2023 (arXiv 2301.04104v1). What differs only in a setting's default is in `Config::defaults`.
struct Recipe {
  // The networks.
  bool rms_layers = false;         // RMS norms after biased layers, which start by their fan-in.
  bool block_gru = false;          // Which starts from zeros, not from a learned state.
  bool wide_convolutions = false;  // 5×5, not 4×4.
  bool shallow_heads = false;      // One layer for rewards and continues, and two for the prior.
  bool one_actor_trunk = false;    // For the means and the deviations.
  double actor_output_scale = 1;   // Of its first weights.

  // The losses.
  bool bins_in_real_units = false;       // Of rewards and values; or else in symlog space.
  bool classifies_observations = false;  // The discrete ones, which are otherwise regressed.
  double dynamics_scale = 0.5;
  bool learns_discount = false;        // The continue head predicts γ where an episode goes on.
  bool reinforces_values = false;      // Or else continuous actions learn through the dynamics.
  bool percentiles_from_zero = false;  // Or else from the first batch's.

  // Training.
  bool laprop = false;  // Or else Adam.
  double largest_loss_scale = 1e4;
  bool replays_windows = false;  // With the states that led to them; or else episodes, afresh.
};

/// As published in Nature.
inline constexpr Recipe kRecipe2025 = {
    .rms_layers = true,
    .block_gru = true,
    .wide_convolutions = true,
    .shallow_heads = true,
    .one_actor_trunk = true,
    .actor_output_scale = 0.01,
    .bins_in_real_units = true,
    .classifies_observations = true,
    .dynamics_scale = 1,
    .learns_discount = true,
    .reinforces_values = true,
    .percentiles_from_zero = true,
    .laprop = true,
    .largest_loss_scale = 1e5,
    .replays_windows = true,
};

/// The groups of a block GRU, and of the wide image decoder's first layer.
constexpr int64_t kGroups = 8;

}  // namespace reverie
