#pragma once

#include "base/files.h"
#include "reverie/policy.h"
#include "spaces/gym_space.h"
#include "spaces/scaling.h"

namespace reverie::deploy {

/// All that acting needs, and what a policy file holds.
struct PolicySpec {
  Mode mode = Mode::kEvaluate;
  GymSpaces layouts;  // As the environment has its values.
  Spaces spaces;      // As the networks have them, with the bounds that actions are mapped to.
  Scaling scaling;
  bool normalized_actions = true;
  bool has_world_model = true;
  int64_t categoricals = 0;    // Dreamer's.
  bool bounds_actions = true;  // Dreamer's.
  bool actor_unimix = true;    // Dreamer's.
  bool dreams = true;          // Dreamer's; if not, the actor reads the observation itself.
  bool pools = false;          // After each convolution, which then does not stride.
  bool uses_relu = false;      // A cloned policy's.
  Arrays weights;              // Under a checkpoint's names.
};

/// Throws InputError, naming the argument, unless `name` is evaluate, deterministic or explore.
Mode mode_named(const std::string& argument, const std::string& name);
std::string_view mode_name(Mode mode);

/// Writes a .safetensors or an .onnx file. Throws InputError for any other extension, and
/// for a seed unless it is ONNX.
void write_policy(const Path& file, const PolicySpec& spec,
                  std::optional<uint64_t> seed = std::nullopt);
void check_policy_extension(const Path& file);

/// Throws InputError if the file is damaged or is not a policy, and Unreadable.
PolicySpec read_policy(const Path& file);

/// The bytes of a .safetensors file.
std::string encode_policy(const PolicySpec& spec);
PolicySpec decode_policy(std::string_view bytes);

}  // namespace reverie::deploy
