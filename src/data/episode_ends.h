#pragma once

#include <unordered_map>

#include "data/fragment.h"

/// Where recorded episodes end: at a flag, at a time limit, or when an id runs out.
namespace reverie::data {

/// For each row of a table.
struct EndFlags {
  std::vector<double> terminated;
  std::vector<double> truncated;
};

/// Adds the ends that only a `dones` column marks. Beside a column of terminations those are time
/// limits, and else they are what `data.dones` says.
EndFlags with_dones(EndFlags flags, const std::vector<double>& dones, bool has_terminations,
                    const DataConfig& config);

/// Marks the rows at which an episode reaches `limit`. `elapsed` carries over between blocks.
Array time_limits(const std::vector<double>& ends, int64_t limit, int64_t& elapsed);

/// One episode, without its values.
struct Episode {
  /// Where a fragment's values were put.
  struct Part {
    int64_t offset;
    int64_t steps;
    bool has_final_observation;
  };

  std::vector<Part> parts;
  int64_t steps = 0;
  double total_reward = 0;
  bool terminated = false;
  bool truncated = false;

  bool ended() const { return terminated || truncated; }
  void append(const Episode& later);
};

/// Works out which fragments make up each episode. One ends at a flag, or when its id runs out.
class EpisodeJoiner {
 public:
  /// Takes the fragments in the files' order.
  void add(const EpisodeFragment& fragment, const Source& source, int64_t offset);
  /// In the order in which they began.
  std::vector<Episode> finish();

 private:
  /// A fragment that says where in its episode it starts, and may come in any order.
  struct Chunk {
    int64_t start;
    size_t episode;
  };

  void enter_file(const EpisodeFragment& first, const Source& source);

  std::vector<Episode> episodes_;
  std::unordered_map<std::string, size_t> open_;
  std::unordered_map<std::string, std::vector<Chunk>> chunks_;
  std::string file_;
  std::string last_id_;
  bool has_several_ids_ = false;  // In this file.
  Arrays last_observation_;       // Where the last fragment led, if that is known.
};

}  // namespace reverie::data
