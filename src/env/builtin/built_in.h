#pragma once

#include "base/archive.h"
#include "base/canvas.h"
#include "base/random.h"
#include "config/config.h"
#include "config/setting.h"
#include "spaces/gym_space.h"

namespace reverie {

/// The base class of the built-in tasks. Each has one observation field, one action field, a random
/// generator and a time limit.
class BuiltInEnv : public Env {
 public:
  /// Sets the task's arguments. Throws InputError for an unknown argument.
  void configure(const EnvConfig& given);

  Arrays reset(std::optional<uint64_t> seed) final;
  Step step(const Arrays& action) final;
  void serialize(const Archive& archive);

  /// Returns a picture of the current state: uint8 [height, width, 3].
  virtual Array render() const = 0;
  virtual double frames_per_second() const = 0;
  /// Returns the mean return at which the task counts as solved, if that is known.
  virtual std::optional<double> solved_return() const { return std::nullopt; }
  /// Returns the spaces as Gymnasium declares them.
  GymSpaces layouts() const;
  int64_t time_limit() const { return time_limit_; }

 protected:
  explicit BuiltInEnv(int64_t time_limit) : time_limit_(time_limit) {}

  struct Outcome {
    double reward;
    bool terminated = false;
  };

  virtual std::vector<Setting> arguments() { return {}; }
  /// Returns the largest magnitude of each element of a vector observation.
  virtual std::vector<double> reach() const { return {}; }
  virtual void serialize_task(const Archive& archive) = 0;
  virtual void restart(Rng& rng) = 0;
  virtual Outcome advance(const Array& action, Rng& rng) = 0;
  virtual Array observe() const = 0;

  /// Returns the steps since the reset, including the current one.
  int64_t elapsed() const { return elapsed_; }

 private:
  Rng rng_;
  int64_t time_limit_;
  int64_t elapsed_ = 0;
};

std::vector<std::string> built_in_envs();

/// Throws InputError for an unknown id or a wrong argument.
std::unique_ptr<BuiltInEnv> make_env(const std::string& id, const EnvConfig& arguments);

std::unique_ptr<BuiltInEnv> make_cart_pole();
std::unique_ptr<BuiltInEnv> make_pendulum();
std::unique_ptr<BuiltInEnv> make_frozen_lake();
std::unique_ptr<BuiltInEnv> make_frozen_lake_8x8();
std::unique_ptr<BuiltInEnv> make_recall();

}  // namespace reverie
