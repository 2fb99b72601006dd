#pragma once

#include <memory>
#include <optional>

#include "base/archive.h"
#include "reverie/policy.h"
#include "spaces/batch.h"

namespace reverie {

/// Acts in several environments at once, and remembers what it has seen in each.
class BatchPolicy {
 public:
  virtual ~BatchPolicy() = default;

  /// Every array has one row for an environment. `first` marks those that were just reset.
  virtual Arrays act(const Arrays& observation, const Array& first) = 0;
  /// That row's environment has executed this action, in the agent's units, instead of the last.
  virtual void replace_action(int64_t /*row*/, const Arrays& /*action*/) {}
  /// What it had in mind when it last acted, in the form of `Agent::states`.
  virtual Array states() const { return {}; }
  /// Only a policy that collects is ever saved.
  virtual void serialize(const Archive& /*archive*/) {}
};

struct PolicyOptions {
  int64_t rows = 1;
  Mode mode = Mode::kEvaluate;
  uint64_t seed = 0;
  bool collects = false;  // Experience to learn from.
  int64_t first_row = 0;  // Among those of all learners.
};

enum class DreamActions : uint8_t { kActor, kReplayed, kRandom };

struct DreamOptions {
  int64_t burn_in = 5;
  int64_t horizon = 45;
  DreamActions actions = DreamActions::kActor;
  uint64_t seed = 0;
};

/// Trainable values, so without the slow critic.
struct ParameterCounts {
  int64_t world_model = 0;
  int64_t actor = 0;
  int64_t critic = 0;
  int64_t ensemble = 0;

  int64_t total() const { return world_model + actor + critic + ensemble; }
};

/// Estimates for one update, from the sizes alone.
struct UpdateCost {
  double operations = 0;  // Floating-point operations in products and convolutions.
  double bytes = 0;       // Activations at their peak.
};

/// A learning algorithm, as the training loop sees it.
class Agent {
 public:
  virtual ~Agent() = default;

  /// The policy follows the agent's weights as they change.
  virtual std::unique_ptr<BatchPolicy> policy(const PolicyOptions& options) const = 0;

  /// Shows the agent typical steps, once, before its first update.
  virtual void calibrate(const CalibrationBatch& calibration) = 0;
  /// `steps` sets the learning rates. Several learners call this together, each with its share.
  virtual void update(const Batch& batch, int64_t steps) = 0;
  /// How badly the agent predicts the batch, without learning from it.
  virtual double loss(const Batch& batch) const = 0;
  /// Of the latest update.
  virtual Scalars metrics() const = 0;
  /// The terms that the metrics are means of.
  virtual Arrays details() const { return {}; }
  /// What it made of each slot of the latest update's batch, as a row of bytes. Along lanes, of
  /// each row's last slot.
  virtual Array states() const { return {}; }
  /// The latest steps that an optimiser has skipped, since their gradients were not finite. It
  /// waits for a GPU to finish its updates.
  virtual int64_t skipped_in_a_row() const = 0;

  // Only an agent with a world model has these two.

  /// Watches the batch's first steps, then imagines what follows. The batch needs `burn_in`
  /// steps, and `horizon` more to replay its actions. Outputs are [horizon + 1, rows, ...], and
  /// their entry j stands for the batch's step burn_in − 1 + j.
  virtual Arrays dream(const Batch& /*batch*/, const DreamOptions& /*options*/) const { return {}; }

  /// The observations and rewards that the model decodes while it watches, named as a dream's.
  virtual Arrays reconstruct(const Batch& /*batch*/) const { return {}; }

  virtual Arrays weights() const = 0;
  virtual void load_weights(const Arrays& weights) = 0;
  /// Takes at least the weights that acting needs, from an agent that was made as this one was.
  virtual void copy_policy(const Agent& source) { load_weights(source.weights()); }
  virtual Arrays optimizer_state() const = 0;
  virtual void load_optimizer_state(const Arrays& state) = 0;
};

}  // namespace reverie
