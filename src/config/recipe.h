#pragma once

#include <cstdint>

namespace reverie {

/// The ways in which the two published versions of DreamerV3 differ. The defaults here are those of
/// 2023 (arXiv 2301.04104v1). Differences in a setting's default are in `Config::defaults`.
struct Recipe {
  // The networks.
  bool rms_layers = false;         // RMS norms after layers with biases, initialized by fan-in.
  bool block_gru = false;          // A block GRU, starting from zeros instead of a learned state.
  bool wide_convolutions = false;  // 5×5, not 4×4.
  bool shallow_heads = false;      // One layer for rewards and continues, and two for the prior.
  bool one_actor_trunk = false;    // One actor MLP for the means and the standard deviations.
  double actor_output_scale = 1;   // Scales the initial weights of the actor's output layer.

  // The losses.
  bool bins_in_real_units = false;       // Reward and value bins in real units, not symlog space.
  bool classifies_observations = false;  // Classify discrete observations; do not regress them.
  double dynamics_scale = 0.5;
  bool learns_discount = false;  // The continue head predicts γ, not 1, within episodes.
  /// Continuous actions learn by REINFORCE, not through the dynamics.
  bool reinforces_values = false;
  bool percentiles_from_zero = false;  // Return percentiles start at 0, not at the first batch's.

  // Training.
  bool laprop = false;  // LaProp instead of Adam.
  double largest_loss_scale = 1e4;
  /// Replay windows that start from stored model states, not episodes from the initial state.
  bool replays_windows = false;
};

/// The version published in Nature.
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

/// The number of groups in a block GRU, and in the wide image decoder's first layer.
constexpr int64_t kGroups = 8;

}  // namespace reverie
