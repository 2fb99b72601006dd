#include "train/player.h"

#include <algorithm>
#include <utility>

#include "base/rows.h"

namespace reverie {

Player::Player(EnvPool& envs, ActionUnits units, int64_t rows)
    : envs_(envs),
      units_(std::move(units)),
      observations_(allocate(envs.description().spaces.observation, rows)),
      first_(DType::kBool, {rows}) {}

void Player::plan_resets(const std::function<uint64_t(int64_t copy)>& seed_of) {
  for (int64_t copy = 0; copy < rows(); ++copy) resets_[copy] = seed_of(copy);
}

Turn Player::reset() {
  Turn turn{.steps = envs_.reset(std::exchange(resets_, {}))};
  see(turn.steps);
  return turn;
}

Turn Player::step(const Shape& copies, BatchPolicy& policy, bool notes_states) {
  Turn turn = send(copies, policy.act(observations_, first_));
  if (notes_states) turn.states = policy.states();
  for (const auto& [copy, action] : turn.steps.executed)
    policy.replace_action(copy, get_row(turn.actions, copy));
  return turn;
}

Turn Player::step_at_random(const Shape& copies, Rng& rng) {
  return send(copies, units_.random(observations_, rng));
}

Turn Player::send(const Shape& copies, Arrays actions) {
  Steps steps = envs_.step(copies, units_.to_env(take_rows(actions, copies)));
  see(steps);
  for (const auto& [copy, action] : steps.executed) put_row(actions, copy, units_.to_agent(action));

  Shape lost;
  std::ranges::set_difference(copies, steps.copies, std::back_inserter(lost));
  for (const int64_t copy : lost) resets_[copy] = std::nullopt;
  // Steps lost in a worker's restart count too, so that all iterations have the same length.
  const int64_t count =
      std::ssize(copies) - std::ranges::count(steps.outcomes, true, &Outcome::first);
  return {.steps = std::move(steps), .actions = std::move(actions), .count = count};
}

void Player::see(const Steps& steps) {
  for (const auto& [key, array] : steps.observation) {
    Array& seen = observations_.at(key);
    for (int64_t row = 0; row < steps.size(); ++row)
      std::ranges::copy(array.row(row), seen.row(steps.copies[row]).begin());
  }
  for (int64_t row = 0; row < steps.size(); ++row) {
    first_.values<bool>()[steps.copies[row]] = steps.outcomes[row].first;
    if (steps.outcomes[row].ends_episode()) resets_[steps.copies[row]] = std::nullopt;
  }
}

bool Player::serialize(const Archive& archive) {
  if (!envs_.serialize(archive.under("envs"))) return false;
  archive("observations", observations_);
  archive("first", first_);
  resets_.clear();
  return true;
}

}  // namespace reverie
