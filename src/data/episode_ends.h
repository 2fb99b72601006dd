#pragma once

#include <unordered_map>

#include "data/fragment.h"

/// Where recorded episodes end. This is the one rule, for every format; docs/data.md states it.
namespace reverie::data {

/// One episode, without its values.
struct Episode {
  /// Steps [first, first + steps) of a fragment, whose values were put at `offset`.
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
  bool is_end_assumed = false;  // A `done` was taken for a termination.
  bool may_hide_cut_offs = false;
  int64_t logged_steps = 0;  // Before the time limit cut any off its start.

  bool ended() const { return terminated || truncated; }
  bool has_final_observation() const { return parts.back().has_final_observation; }
  void append(const Episode& later);
  /// Takes that many steps off its start.
  Episode take_first(int64_t count);
};

/// Finds and mends the two traces that a vector environment's automatic reset leaves in a table.
/// In both, an episode seems to lead into the next one's first row. Either the next episode's first
/// observation was logged in place of the final one, or the reset was logged as a step.
class AutoResets {
 public:
  /// Takes a table's fragments in order, with the numbers of their episodes.
  void add(const EpisodeFragment& fragment, size_t episode, bool begins_it);
  void mend(std::vector<Episode>& episodes) const;

 private:
  /// A change is how far the observation moves in the step before or after the seam.
  struct Seam {
    size_t before;
    double change_before;
    size_t after = 0;
    double change_after = 0;
    bool is_unpaid = false;  // The step after it.
  };

  std::unordered_multimap<uint64_t, Seam> waiting_;  // By their final observations.
  std::vector<Seam> seams_;
  int64_t ends_ = 0;
  int64_t steps_ = 0;
  int64_t unpaid_steps_ = 0;
  bool knows_successors_ = true;
};

/// Works out which fragments make up each episode.
class EpisodeJoiner {
 public:
  /// Takes the fragments in the files' order.
  void add(const EpisodeFragment& fragment, const Source& source, int64_t offset);
  /// In the order in which they began. Throws InputError if ids leave it open what they mean.
  std::vector<Episode> finish(std::optional<int64_t> time_limit);

  /// Rows with no flag, that the next row of their id does not follow from: by their next
  /// observation, or else by a count of steps that has not simply started again.
  int64_t breaks() const { return breaks_; }
  int64_t skips() const { return skips_; }

 private:
  /// A fragment that says where in its episode it starts, and may come in any order.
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
  bool counts_restart_ = false;  // They then show where episodes were cut off.

  std::pair<std::string, int64_t> place_;  // The file, and the recording in it.
  int64_t recording_ = 0;                  // Over all files.
  std::string last_id_;
  bool has_several_ids_ = false;  // In this recording.

  // Of the rows that have nothing but an id: how many, and in how many unbroken runs.
  int64_t id_rows_ = 0;
  int64_t id_runs_ = 0;
  std::string returning_id_;  // Where one first came back.
};

}  // namespace reverie::data
