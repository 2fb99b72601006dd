#pragma once

#include <unordered_map>

#include "data/piece.h"

namespace reverie::data {

/// One episode, without its values.
struct Episode {
  /// Where a piece's values were put.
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

/// Works out which pieces make up each episode. One ends at a flag, or when its id runs out.
class EpisodeJoiner {
 public:
  /// Takes the pieces in the files' order.
  void add(const Piece& piece, const Source& source, int64_t offset);
  /// In the order in which they began.
  std::vector<Episode> finish();

 private:
  /// A piece that says where in its episode it starts, and may come in any order.
  struct Chunk {
    int64_t start;
    size_t episode;
  };

  void enter_file(const Piece& first, const Source& source);

  std::vector<Episode> episodes_;
  std::unordered_map<std::string, size_t> open_;
  std::unordered_map<std::string, std::vector<Chunk>> chunks_;
  std::string file_;
  std::string last_id_;
  bool has_several_ids_ = false;  // In this file.
  Arrays last_observation_;       // Where the last piece led, if that is known.
};

}  // namespace reverie::data
