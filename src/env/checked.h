#pragma once

#include "spaces/gym_space.h"

namespace reverie {

/// Wraps an environment, checks its values against its spaces, and applies a time limit. Any error
/// in the environment is rethrown as a std::runtime_error that names the step.
class CheckedEnv final : public Env {
 public:
  /// Throws InputError if the spaces cannot be used.
  CheckedEnv(std::unique_ptr<Env> env, std::optional<int64_t> time_limit);

  Spaces spaces() const override { return spaces_; }
  Arrays reset(std::optional<uint64_t> seed) override;
  Step step(const Arrays& action) override;

  GymSpaces layouts() const { return layouts_of(spaces_); }
  std::optional<int64_t> time_limit() const { return time_limit_; }
  const Env& inner() const { return *env_; }

 private:
  [[noreturn]] void fail(const std::exception& error) const;

  std::unique_ptr<Env> env_;
  Spaces spaces_;
  std::optional<int64_t> time_limit_;
  int64_t episodes_ = 0;
  int64_t steps_ = 0;
};

}  // namespace reverie
