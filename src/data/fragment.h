#pragma once

#include <functional>
#include <optional>
#include <set>

#include "config/config.h"
#include "spaces/gym_space.h"

/// The types that every format's reader produces.
namespace reverie::data {

/// The location of rows in their file, for error messages.
struct Origin {
  std::string holder;  // The part of the file, such as "line 3" or "episode_12"; may be empty.
  std::string unit = "row";
  int64_t first = 0;
  Shape numbers;  // Each row's number. If empty, the rows are numbered from `first`.

  int64_t number(int64_t row) const;
  /// Throws InputError with a message such as "line 3, row 17, column 'obs': <fault>".
  [[noreturn]] void blame(int64_t row, const std::string& column, std::string_view fault) const;
};

/// The values of a table's step counter at a fragment's first and last rows.
struct StepCount {
  int64_t first;
  int64_t last;
  bool is_by_one;  // If false, the counter increases, but not always by one.

  bool leads_to(const StepCount& later) const {
    return is_by_one && later.is_by_one ? later.first == last + 1 : later.first > last;
  }
};

/// What a file's `done` stands for.
enum class Done : uint8_t { kEither, kTermination, kCutOff };

/// Consecutive steps of one episode, with the values and types that the file has. A fragment holds
/// only what the file states; episode_ends.h decides where episodes end.
struct EpisodeFragment {
  Arrays observation;  // One row per step, plus the observation after the last step if known.
  Arrays action;
  std::vector<double> rewards;  // Zeros if the file has none.
  bool terminated = false;      // At the last step.
  bool truncated = false;
  bool done = false;      // Terminated or truncated; the file does not say which.
  bool is_first = false;  // The fragment begins an episode.

  std::string id;      // Shared by the fragments of an episode; empty if there are no ids.
  std::string player;  // The part of `id` that identifies the environment or agent.
  std::optional<int64_t> start;  // The number of earlier steps in the episode, if stated.
  std::optional<StepCount> count;
  int64_t gaps = 0;  // How often other rows interrupt the fragment's rows.
  Origin origin;

  int64_t steps() const { return std::ssize(rewards); }
  bool has_final_observation() const { return observation.begin()->second.rows() > steps(); }
  /// Returns the final observation as one row, or the last step's observation if it is missing.
  Arrays last_observation() const;
  /// Sets the end flags of a whole episode. An episode that is not done counts as truncated.
  void end(bool is_done, Done meaning);
};

/// How certain the units of a file's continuous actions are.
enum class Units : uint8_t {
  kRecorded,  // The file states them.
  kUsual,     // The file's format has a convention.
  kUnclear,   // A table with RLlib's column names, but no other sign of RLlib.
};

/// What a file states about itself, or what its format implies.
struct Source {
  std::string format;
  bool normalized = false;  // Continuous actions are meant to span [−1, 1].
  Units units = Units::kUsual;
  bool has_rewards = true;
  bool is_table = false;       // It has one row per step, rather than whole episodes.
  bool shows_cut_offs = true;  // A flag, an id or the next observation would reveal a truncation.
  bool has_only_ids = false;   // Only the ids distinguish a new episode from a continued one.
  bool unique_ids = false;     // An id means the same episode in every file.
  std::optional<GymSpaces> layouts;
  std::string observation_column = "observations";
  std::string action_column = "actions";
  std::vector<std::string> unused_columns;
  /// Maps an environment's possible name for an observation part to that part's key in the data.
  std::map<std::string, std::string> env_keys;
  std::string env;  // The environment in which the data was recorded; may be empty.
  std::string warning;
  std::string file;
  int64_t recording = 0;  // The index among recordings that were concatenated in the file.
};

struct Block {
  Source source;
  std::vector<EpisodeFragment> fragments;
  std::set<std::string> spare_keys;  // Parts that were stored, and that the agent does not get.
  bool declares_env = false;         // The spaces that the file declares match the environment's.
};

/// The settings and task queue for a reader. A reader goes through its file in order, and submits
/// tasks that decode it. The tasks run later, on other threads. The file's name is added to errors
/// from both the reader and its tasks.
struct ReadContext {
  using Task = std::function<Block()>;

  const DataConfig& config;
  std::function<void(Task)> submit;
};

/// Renames the array with the key "", if there is one, to `root`.
Arrays with_root(Arrays arrays, const std::string& root);

/// Returns a hash of one row. Rows that are equal as float32 have the same hash.
uint64_t hash_of_row(const Arrays& arrays, int64_t row);

/// Removes the text parts from a fragment, and returns their keys. Throws InputError unless those
/// parts are ignored by the environment or, without an environment, by `obs_keys`.
std::set<std::string> remove_text(EpisodeFragment& fragment, const Source& source,
                                  const Config& config, const GymSpaces* env);

/// Gives a fragment the keys and shapes of `layouts`, and returns the keys that were left over.
/// Throws InputError if a part is missing, has the wrong size, or has a discrete value out of
/// range. `owner` names the source of the layouts in messages, such as "Pendulum-v1".
std::set<std::string> align(EpisodeFragment& fragment, const Source& source,
                            const GymSpaces& layouts, const std::string& owner);

/// Resizes the observation's images to `data.image_size`, and updates their shapes in `layout`.
/// Throws InputError if there are no images.
void resize(Arrays& observation, GymSpace& layout, const Config& config);

/// Applies `data.obs_scale` and `data.obs_offset` to the observation's elements, in key order.
/// Skips uint8 and discrete parts. If either setting is a list, images are skipped too. `layout`
/// may be empty.
void rescale(Arrays& observation, const GymSpace& layout, const DataConfig& config);

}  // namespace reverie::data
