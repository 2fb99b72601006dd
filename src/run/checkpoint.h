#pragma once

#include "core/agent.h"
#include "core/files.h"
#include "run/counters.h"
#include "run/plan.h"

namespace reverie {

/// The files of a checkpoint, by name: "weights", and to resume from, "optimizer" and "state".
using Parts = std::map<std::string, Arrays>;

/// Writes a new folder, which appears only once all of it is on the disk. `merit` is that of an
/// evaluation of these very weights.
void save_checkpoint(const Path& folder, const Plan& plan, const Counters& counters,
                     std::optional<double> merit, const Parts& parts);

/// What a checkpoint says of itself. All that reads one throws InputError if it is damaged, and
/// LaterFormat if it is from a later release.
struct Manifest {
  explicit Manifest(Path checkpoint);

  /// Empty if the checkpoint has no such part.
  Arrays read(const std::string& part) const;
  void load_weights(Agent& agent) const;

  Path folder;
  Config config;
  Spaces spaces;
  Layouts layouts;    // Empty if it does not say.
  Counters counters;  // Without those that only resuming needs.
  std::optional<double> merit;
  bool is_intact = true;

 private:
  void verify(const std::string& part, const Arrays& arrays) const;

  std::map<std::string, std::optional<int64_t>> checksums_;  // Version 1 had none.
};

/// A trained agent.
struct Checkpoint {
  explicit Checkpoint(const Path& folder);

  Manifest manifest;
  Plan plan;
  std::unique_ptr<Agent> agent;
};

bool is_checkpoint(const Path& folder);

}  // namespace reverie
