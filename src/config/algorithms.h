#pragma once

#include <string>
#include <vector>

#include "config/traits.h"

namespace reverie {

struct Config;

/// How a batch is drawn.
enum class Draw : uint8_t {
  kSteps,      // Single steps, shuffled in each epoch.
  kSequences,  // Sequences that start at any step, from the initial state.
  kLanes,      // Sequences that continue earlier ones, from the state where those ended.
};

/// Which rewards a batch's `returns` cover.
enum class Returns : uint8_t { kNone, kOfChunk, kOfEpisode };

/// The shape of one update's batch, over all learners.
struct BatchSpec {
  int64_t rows;  // The number of sequences.
  int64_t steps = 1;
  Draw draw = Draw::kSteps;
  int64_t chunk = 1;  // Actions that are chosen at once.
  Returns returns = Returns::kNone;

  int64_t slots() const { return rows * steps; }
};

/// Describes an algorithm to the rest of the program. The parts that need libtorch are in
/// agents/registry.h.
struct Algorithm {
  std::string name;
  uint32_t settings = 0;  // The groups of settings that it reads, such as trait::kDreamer.
  bool plays_env = false;
  bool needs_rewards = false;
  bool has_world_model = false;
  BatchSpec (*batch)(const Config&);
  void (*set_defaults)(const Config& kind, Config& defaults);
};

std::vector<Algorithm>& algorithms();
std::vector<std::string> algorithm_names();

}  // namespace reverie
