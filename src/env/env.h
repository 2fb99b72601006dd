#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/archive.h"
#include "core/config.h"
#include "core/experience.h"
#include "core/layout.h"

namespace reverie {

/// One environment in this process, with Gymnasium's conventions.
class Env {
 public:
  virtual ~Env() = default;

  virtual Spaces spaces() const = 0;
  /// Without a seed, the generator goes on from the last episode.
  virtual Arrays reset(std::optional<uint64_t> seed) = 0;
  /// The action is in the environment's own units.
  virtual Step step(const Arrays& action) = 0;

  virtual void keep(const Archive& archive) = 0;
  /// A picture of its state: uint8 [height, width, 3].
  virtual Array render() const = 0;
  virtual double frames_per_second() const = 0;

  /// The spaces as data sets hold them.
  virtual Layouts layouts() const { return layouts_of(spaces()); }
  /// The step at which episodes are cut off, if there is one.
  virtual std::optional<int64_t> step_limit() const { return std::nullopt; }
  /// The mean return at which the task counts as solved, if that is known.
  virtual std::optional<double> solved_return() const { return std::nullopt; }
};

std::vector<std::string> built_in_envs();

/// Throws InputError for an unknown id or a wrong argument.
std::unique_ptr<Env> make_env(const std::string& id, const EnvConfig& arguments);

}  // namespace reverie
