#pragma once

#include "base/array.h"
#include "base/files.h"

namespace reverie::data {

/// The contents of the `meta` folder of a LeRobot data set, version 2 or 3. All methods throw
/// InputError on failure.
class LeRobotMeta {
 public:
  struct Feature {
    std::string type;  // Such as "float32", "image" or "video".
    Shape shape;
  };
  struct Clip {
    Path file;
    double start = 0;  // In seconds, slightly before the episode's first frame.
  };

  explicit LeRobotMeta(Path folder);

  /// Returns the video file and start time of one camera's frames for an episode.
  Clip clip(const std::string& camera, int64_t episode) const;

  std::map<std::string, Feature> features;
  int64_t episodes = 0;
  double fps = 0;

 private:
  /// An episode's position in a video. In version 3, several episodes share one video.
  struct Place {
    int64_t chunk = 0;
    int64_t file = 0;
    double start = 0;
  };

  void read_places(const std::string& camera);

  Path folder_;
  std::string video_path_;
  int64_t episodes_a_chunk_ = 0;
  bool shares_videos_ = false;
  std::map<std::pair<std::string, int64_t>, Place> places_;
};

/// Returns the Parquet files at any depth under `folder`, sorted by name.
std::vector<Path> parquet_files_in(const Path& folder);

}  // namespace reverie::data
