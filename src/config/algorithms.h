#pragma once

#include <string>
#include <vector>

#include "config/traits.h"

namespace reverie {

struct Config;

/// How a batch is drawn.
enum class Draw : uint8_t {
  kSteps,      // Single steps, which each epoch shuffles.
  kSequences,  // Rows that start anywhere, and afresh.
  kLanes,      // Rows that go on where earlier ones ended, with their state.
};

/// How far a batch's `returns` reach.
enum class Returns : uint8_t { kNone, kOfChunk, kOfEpisode };

/// What one update learns from, over all learners.
struct BatchSpec {
  int64_t rows;
  int64_t steps = 1;
  Draw draw = Draw::kSteps;
  int64_t chunk = 1;  // Actions that are chosen at once.
  Returns returns = Returns::kNone;

  int64_t slots() const { return rows * steps; }
};

/// All that the rest of the program may ask about an algorithm. What needs libtorch is in
/// agents/registry.h.
struct Algorithm {
  std::string name;
  uint32_t settings = 0;  // The groups that it reads, of trait::kDreamer and the others.
  bool plays_env = false;
  bool needs_rewards = false;
  bool has_world_model = false;
  BatchSpec (*batch)(const Config&);
  void (*set_defaults)(const Config& kind, Config& defaults);
};

std::vector<Algorithm>& algorithms();
std::vector<std::string> algorithm_names();

}  // namespace reverie
