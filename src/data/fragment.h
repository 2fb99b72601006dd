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

/// A table's count of steps, at a fragment's first row and at its last.
struct StepCount {
  int64_t first;
  int64_t last;
  bool is_by_one;  // Or else it only rises.

  bool leads_to(const StepCount& later) const {
    return is_by_one && later.is_by_one ? later.first == last + 1 : later.first > last;
  }
};

/// What a file's `done` stands for.
enum class Done : uint8_t { kEither, kTermination, kCutOff };

/// Consecutive steps of one episode, with the values and types that the file has. It holds only
/// what the file says; episode_ends.h decides where episodes end.
struct EpisodeFragment {
  Arrays observation;  // One row for each step, then one for where the last led, if that is known.
  Arrays action;
  std::vector<double> rewards;  // Zeros if the file has none.
  bool terminated = false;      // At the last step.
  bool truncated = false;
  bool done = false;      // One of those two.
  bool is_first = false;  // An episode begins with it.

  std::string id;      // Shared by the fragments of an episode; empty if there are no ids.
  std::string player;  // The part of that which names an environment or an agent.
  std::optional<int64_t> start;  // The episode's steps before this fragment, if the file says.
  std::optional<StepCount> count;
  int64_t gaps = 0;  // How often other rows come between its own.
  Origin origin;

  int64_t steps() const { return std::ssize(rewards); }
  bool has_final_observation() const { return observation.begin()->second.rows() > steps(); }
  /// One row: the final observation, or else the one before.
  Arrays last_observation() const;
  /// For a whole episode. One that is not done was cut off.
  void end(bool is_done, Done meaning);
};

/// How sure it is which units a file's continuous actions have.
enum class Units : uint8_t {
  kRecorded,  // The file says.
  kUsual,     // Its format has a custom.
  kUnclear,   // A table with RLlib's names, and nothing else of RLlib's.
};

/// What a file says of itself, or what its format implies.
struct Source {
  std::string format;
  bool normalized = false;  // Continuous actions are meant to span [−1, 1].
  Units units = Units::kUsual;
  bool has_rewards = true;
  bool is_table = false;       // With a row for each step, and not of whole episodes.
  bool shows_cut_offs = true;  // A flag, an id or the next observation would give one away.
  bool has_only_ids = false;   // Nothing else could tell a new episode from one that goes on.
  bool unique_ids = false;     // An id means the same episode in every file.
  std::optional<GymSpaces> layouts;
  std::string observation_column = "observations";
  std::string action_column = "actions";
  std::vector<std::string> unused_columns;
  /// What an environment may call a part of the observation, and that part's own key.
  std::map<std::string, std::string> env_keys;
  std::string env;  // In which it was recorded; may be empty.
  std::string warning;
  std::string file;
  int64_t recording = 0;  // Counts those that were appended to each other in the file.
};

struct Block {
  Source source;
  std::vector<EpisodeFragment> fragments;
  std::set<std::string> spare_keys;  // Parts that were stored, and that the agent does not get.
  bool declares_env = false;         // The file's own spaces are the environment's.
};

/// What a reader works with. It goes through its file in order, and hands over tasks that decode
/// it. Those run later, on other threads. Its errors and theirs get the file's name added.
struct ReadContext {
  using Task = std::function<Block()>;

  const DataConfig& config;
  std::function<void(Task)> submit;
};

/// Gives a lone array, whose key is "", the key that a lone field has.
Arrays with_root(Arrays arrays, const std::string& root);

/// Equal for rows that are equal as float32.
uint64_t hash_of_row(const Arrays& arrays, int64_t row);

/// Takes the parts that are text out of a fragment, and returns their keys. Throws InputError
/// unless `obs_keys` or the environment, if there is one, leaves them out.
std::set<std::string> remove_text(EpisodeFragment& fragment, const Source& source,
                                  const Config& config, const GymSpaces* env);

/// Gives a fragment the keys and shapes of `layouts`, and returns the keys that it had to spare.
/// Throws InputError if a part is missing, has another size, or is not one of its classes.
/// `owner` says whose layouts they are: "Pendulum-v1".
std::set<std::string> align(EpisodeFragment& fragment, const Source& source,
                            const GymSpaces& layouts, const std::string& owner);

/// Applies `data.image_size` to the parts that are read as images, and to those of `layout`.
/// Throws InputError if there are none.
void resize(Arrays& observation, GymSpace& layout, const Config& config);

/// Applies `data.obs_scale` and `data.obs_offset` to the elements of every part but bytes and
/// classes, in the order of their keys; lists also pass over images. `layout` may be empty.
void rescale(Arrays& observation, const GymSpace& layout, const DataConfig& config);

}  // namespace reverie::data
