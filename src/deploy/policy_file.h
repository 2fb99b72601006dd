#pragma once

#include "base/files.h"
#include "reverie/policy.h"
#include "spaces/gym_space.h"
#include "spaces/scaling.h"

namespace reverie::deploy {

/// Everything that acting needs. A policy file holds one of these.
struct PolicySpec {
  Mode mode = Mode::kEvaluate;
  GymSpaces layouts;  // The environment's spaces.
  Spaces spaces;      // The networks' spaces, with the bounds that actions are mapped to.
  Scaling scaling;
  bool normalized_actions = true;
  bool has_world_model = true;
  int64_t categoricals = 0;    // Dreamer's.
  bool bounds_actions = true;  // Dreamer's.
  bool actor_unimix = true;    // Dreamer's.
  /// Dreamer's. False if trained without imagination; the actor then also reads the observation
  /// directly.
  bool dreams = true;
  bool pools = false;      // Whether convolutions use max pooling instead of a stride.
  bool uses_relu = false;  // A cloned policy's.
  Arrays weights;          // Named as in a checkpoint.
};

/// Throws InputError, naming the argument, unless `name` is evaluate, deterministic or explore.
Mode mode_named(const std::string& argument, const std::string& name);
std::string_view mode_name(Mode mode);

/// Writes a .safetensors or an .onnx file. Throws InputError for any other extension, or if a seed
/// is given for a .safetensors file.
void write_policy(const Path& file, const PolicySpec& spec,
                  std::optional<uint64_t> seed = std::nullopt);
void check_policy_extension(const Path& file);

/// Throws InputError if the file is damaged or is not a policy, or Unreadable if it cannot be read.
PolicySpec read_policy(const Path& file);

/// These convert to and from the bytes of a .safetensors file.
std::string encode_policy(const PolicySpec& spec);
PolicySpec decode_policy(std::string_view bytes);

}  // namespace reverie::deploy
