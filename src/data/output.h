#pragma once

#include "data/formats/writer.h"

namespace reverie::data {

/// Writes a new data set, which appears at its path only once it is complete. A path that ends in
/// .parquet gets RLlib's table of steps, and any other path gets a Minari folder. Write failures
/// throw std::runtime_error.
class Output {
 public:
  /// Throws InputError if the path is already in use, or if its extension implies another format.
  static void check(const Path& path);

  /// `options.name` is ignored: the name is taken from the path.
  explicit Output(WriterOptions options);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Writes a whole episode, which must have the layouts' keys and shapes. The episode must include
  /// its final observation, or a placeholder if `is_final_known` is false.
  void add(EpisodeFragment episode, bool is_final_known = true);
  void finish();

 private:
  void writing(const std::function<void()>& work) const;

  Path path_;
  Path partial_;
  GymSpaces layouts_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace reverie::data
