#pragma once

#include <unordered_map>

#include "data/fragment.h"

/// Decides where recorded episodes end, by the same rules for every format. The rules are described
/// in docs/guides/load-data.md.
namespace reverie::data {

/// One episode, without its values.
struct Episode {
  /// Steps [first, first + steps) of a fragment whose values are stored at `offset`.
  struct Part {
    int64_t offset;
    int64_t stored_steps;
    int64_t stored_observations;
    int64_t first = 0;
    int64_t steps;
    bool has_final_observation;
  };

  std::vector<Part> parts;
  int64_t steps = 0;
  bool terminated = false;
  bool truncated = false;
  bool is_end_assumed = false;  // A `done` was assumed to mean termination.
  bool may_hide_cut_offs = false;
  int64_t logged_steps = 0;  // The length before the episode was split at the time limit.

  bool ended() const { return terminated || truncated; }
  bool has_final_observation() const { return parts.back().has_final_observation; }
  void append(const Episode& later);
  /// Removes the first `count` steps, and returns them as an episode.
  Episode take_first(int64_t count);
};

/// Finds and repairs two artefacts that a vector environment's automatic reset leaves in a table.
/// Either the next episode's first observation was logged as the final observation, or the reset
/// was logged as a step. In both cases an episode appears to lead into the next episode's first
/// row.
class AutoResets {
 public:
  /// Adds a table's next fragment, which belongs to the episode with index `episode`.
  void add(const EpisodeFragment& fragment, size_t episode, bool begins_it);
  void mend(std::vector<Episode>& episodes) const;

 private:
  /// The boundary between two episodes. `change_before` and `change_after` measure how much the
  /// observation changes in the steps on either side.
  struct Seam {
    size_t before;
    double change_before;
    size_t after = 0;
    double change_after = 0;
    bool is_unpaid = false;  // The step after the boundary has reward 0.
  };

  std::unordered_multimap<uint64_t, Seam> waiting_;  // Keyed by a hash of the final observation.
  std::vector<Seam> seams_;
  int64_t ends_ = 0;
  int64_t steps_ = 0;
  int64_t unpaid_steps_ = 0;
  bool knows_successors_ = true;
};

/// Works out which fragments make up each episode.
class EpisodeJoiner {
 public:
  /// Adds the next fragment, in file order.
  void add(const EpisodeFragment& fragment, const Source& source, int64_t offset);
  /// Returns the episodes in the order in which they began. Throws InputError if the episode ids
  /// are ambiguous.
  std::vector<Episode> finish(std::optional<int64_t> time_limit);

  /// Both count rows that have no end flag but do not lead to the next row with the same id.
  /// `breaks` detects this from the next observation. Without one, `skips` detects it from the step
  /// counter, and ignores a counter that restarts.
  int64_t breaks() const { return breaks_; }
  int64_t skips() const { return skips_; }

 private:
  /// A fragment that states its position in its episode, so chunks may arrive in any order.
  struct Chunk {
    int64_t start;
    size_t episode;
  };

  /// An episode that no flag has ended.
  struct Open {
    size_t episode;
    int64_t recording;
    std::optional<uint64_t> next_observation;
    std::optional<StepCount> count;
  };

  void enter(const Source& source, const std::string& id);
  bool continues(const Open& open, const EpisodeFragment& fragment, const Source& source);
  void join_chunks();
  void join_parts(int64_t time_limit);

  std::vector<Episode> episodes_;
  std::unordered_map<std::string, Open> open_;
  std::unordered_map<std::string, std::vector<Chunk>> chunks_;
  AutoResets resets_;
  int64_t breaks_ = 0;
  int64_t skips_ = 0;
  bool counts_restart_ = false;  // A restart then shows where an episode was truncated.

  std::pair<std::string, int64_t> place_;  // The file, and the recording within it.
  int64_t recording_ = 0;                  // Counted across all files.
  std::string last_id_;
  bool has_several_ids_ = false;  // In this recording.

  // For tables in which only ids separate episodes: the number of rows, and the number of unbroken
  // runs of one id.
  int64_t id_rows_ = 0;
  int64_t id_runs_ = 0;
  std::string returning_id_;  // The first id that reappeared, and its file.
};

}  // namespace reverie::data
