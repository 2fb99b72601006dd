#pragma once

#include <memory>
#include <optional>

#include "base/archive.h"
#include "reverie/policy.h"
#include "spaces/batch.h"

namespace reverie {

/// Acts in several environment copies at once, and keeps a recurrent state for each copy.
class BatchPolicy {
 public:
  virtual ~BatchPolicy() = default;

  /// Returns an action for each environment copy. Every array has one row per copy, and `first`
  /// flags the copies that were just reset.
  virtual Arrays act(const Arrays& observation, const Array& first) = 0;
  /// Tells the policy that one copy executed this action instead of the one that `act` returned.
  /// The action is in the agent's units.
  virtual void replace_action(int64_t /*row*/, const Arrays& /*action*/) {}
  /// Returns each copy's recurrent state at the last `act`, in the format of `Agent::states`.
  virtual Array states() const { return {}; }
  /// Saves or restores the policy's state. Only a policy that collects experience is ever saved.
  virtual void serialize(const Archive& /*archive*/) {}
};

struct PolicyOptions {
  int64_t rows = 1;
  Mode mode = Mode::kEvaluate;
  uint64_t seed = 0;
  bool collects = false;  // Whether the policy collects experience for training.
  int64_t first_row = 0;  // The index of the first environment copy, counted over all learners.
};

enum class DreamActions : uint8_t { kActor, kReplayed, kRandom };

struct DreamOptions {
  int64_t burn_in = 5;
  int64_t horizon = 45;
  DreamActions actions = DreamActions::kActor;
  uint64_t seed = 0;
};

/// The number of trainable parameters in each network. The slow critic is not counted.
struct ParameterCounts {
  int64_t world_model = 0;
  int64_t actor = 0;
  int64_t critic = 0;
  int64_t ensemble = 0;

  int64_t total() const { return world_model + actor + critic + ensemble; }
};

/// The cost of one update, estimated from the model and batch sizes.
struct UpdateCost {
  double operations = 0;  // Floating-point operations in matmuls and convolutions.
  double bytes = 0;       // Peak memory of the activations.
};

/// The interface between a learning algorithm and the training loop.
///
/// A batch holds B sequences of T steps. A *slot* is one step of one sequence (see `Batch`).
class Agent {
 public:
  virtual ~Agent() = default;

  /// Returns a policy that shares the agent's weights, and so changes with every update.
  virtual std::unique_ptr<BatchPolicy> policy(const PolicyOptions& options) const = 0;

  /// Fits the agent's scales, such as observation statistics, to a sample of typical steps. It is
  /// called once, before the first update.
  virtual void calibrate(const CalibrationBatch& calibration) = 0;
  /// Does one update. `steps` is the position in the learning rate schedules. With several
  /// learners, all call this together, each with its part of the batch.
  virtual void update(const Batch& batch, int64_t steps) = 0;
  /// Returns the agent's prediction loss on the batch, without training on the batch.
  virtual double loss(const Batch& batch) const = 0;
  /// Returns the metrics of the latest update.
  virtual Scalars metrics() const = 0;
  /// Returns the unreduced values that the metrics are the means of.
  virtual Arrays details() const { return {}; }
  /// Returns the recurrent state at each slot of the latest update's batch, as one row of bytes per
  /// slot. A cloning agent with memory returns only the last state of each sequence.
  virtual Array states() const { return {}; }
  /// Returns how many consecutive updates an optimiser has just skipped because their gradients
  /// were not finite. On a GPU, this waits for the queued updates to finish.
  virtual int64_t skipped_in_a_row() const = 0;

  // Only an agent with a world model implements `dream` and `reconstruct`.

  /// Observes the first `burn_in` steps of the batch, then imagines `horizon` more. The batch needs
  /// `burn_in` steps, plus `horizon` steps if its actions are replayed. The outputs are
  /// [horizon + 1, B, ...], and entry j corresponds to step burn_in − 1 + j of the batch.
  virtual Arrays dream(const Batch& /*batch*/, const DreamOptions& /*options*/) const { return {}; }

  /// Returns the observations and rewards that the world model decodes while it observes the batch.
  /// The outputs have the same names as those of `dream`.
  virtual Arrays reconstruct(const Batch& /*batch*/) const { return {}; }

  virtual Arrays weights() const = 0;
  virtual void load_weights(const Arrays& weights) = 0;
  /// Copies at least the weights that acting needs. `source` must have been made with the same
  /// spaces and config.
  virtual void copy_policy(const Agent& source) { load_weights(source.weights()); }
  virtual Arrays optimizer_state() const = 0;
  virtual void load_optimizer_state(const Arrays& state) = 0;
};

}  // namespace reverie
