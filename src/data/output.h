#pragma once

#include "data/formats/writer.h"

namespace reverie::data {

/// A new data set, which appears only once it is complete. A path that ends in .parquet gets
/// RLlib's steps, and any other a folder of Minari's. Failures to write throw std::runtime_error.
class Output {
 public:
  /// Throws InputError if something is there already, or its name asks for another format.
  static void check(const Path& path);

  /// The options need no `name`.
  explicit Output(WriterOptions options);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// A whole episode with its final observation or a stand-in, in the layouts' keys and shapes.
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
