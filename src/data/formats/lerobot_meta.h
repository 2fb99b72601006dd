#pragma once

#include "base/array.h"
#include "base/files.h"

namespace reverie::data {

/// What the `meta` folder of a LeRobot data set says, in version 2 or 3. Everything here throws
/// InputError.
class LeRobotMeta {
 public:
  struct Feature {
    std::string type;  // Such as "float32", "image" or "video".
    Shape shape;
  };
  struct Clip {
    Path file;
    double start = 0;  // In seconds, a little before its first frame.
  };

  explicit LeRobotMeta(Path folder);

  /// Where a camera's frames of an episode are.
  Clip clip(const std::string& camera, int64_t episode) const;

  std::map<std::string, Feature> features;
  int64_t episodes = 0;
  double fps = 0;

 private:
  /// In version 3, several episodes share a video.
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

/// At any depth, in the order of their names.
std::vector<Path> parquet_files_in(const Path& folder);

}  // namespace reverie::data
