#pragma once

#include <functional>
#include <optional>
#include <set>

#include "config/config.h"
#include "spaces/gym_space.h"

/// What every format's reader produces.
namespace reverie::data {

/// Where rows lie in their file, for messages.
struct Origin {
  std::string holder;  // The part of the file, such as "line 3" or "episode_12"; may be empty.
  std::string unit = "row";
  int64_t first = 0;
  Shape numbers;  // Each row's, unless they count on from `first`.

  int64_t number(int64_t row) const;
  /// Throws InputError: "line 3, row 17, column 'obs': fault".
  [[noreturn]] void blame(int64_t row, const std::string& column, std::string_view fault) const;
};

/// Consecutive steps of one episode, with the values and types that the file has.
struct EpisodeFragment {
  Arrays observation;  // One row for each step, then one for where the last led, if that is known.
  Arrays action;
  std::vector<double> rewards;  // Zeros if the file has none.
  bool terminated = false;      // At the last step.
  bool truncated = false;

  std::string id;  // Shared by the fragments of an episode; empty if there are no ids.
  std::optional<int64_t> start;  // The episode's steps before this fragment, if the file says.
  Origin origin;

  int64_t steps() const { return std::ssize(rewards); }
  bool has_final_observation() const { return observation.begin()->second.rows() > steps(); }
  /// One row: the final observation, or else the one before.
  Arrays last_observation() const;
};

/// What a file says of itself, or what its format implies.
struct Source {
  std::string format;
  bool normalized = false;  // Continuous actions are meant to span [−1, 1].
  bool has_rewards = true;
  bool has_only_dones = false;  // One flag stands for both kinds of end.
  bool marks_time_limits = true;
  bool unique_ids = false;  // An id means the same episode in every file.
  std::optional<GymSpaces> layouts;
  std::string observation_column = "observations";
  std::string action_column = "actions";
  std::string file;
};

struct Block {
  Source source;
  std::vector<EpisodeFragment> fragments;
  std::set<std::string> spare_keys;  // Parts that were stored, and that the spaces do not have.
};

/// What a reader works with. It goes through its file in order, and hands over tasks that decode
/// it. Those run later, on other threads. Its errors and theirs get the file's name added.
struct ReadContext {
  using Task = std::function<Block()>;

  const DataConfig& config;
  std::optional<int64_t> time_limit;
  std::function<void(Task)> submit;
};

/// Gives a lone array, whose key is "", the key that a lone field has.
Arrays with_root(Arrays arrays, const std::string& root);

/// Gives a fragment the keys and shapes of `layouts`, and returns the keys that it had to spare.
/// Throws InputError if a part is missing, has another size, or is not one of its classes.
/// `owner` says whose layouts they are: "Pendulum-v1".
std::set<std::string> align(EpisodeFragment& fragment, const Source& source,
                            const GymSpaces& layouts, const std::string& owner);

/// Applies `data.obs_scale` and `data.obs_offset` to the elements of every part but bytes and
/// classes, in the order of their keys; lists also pass over images. `layout` may be empty.
void rescale(Arrays& observation, const GymSpace& layout, const DataConfig& config);

}  // namespace reverie::data
