#pragma once

#include <sys/types.h>

#include <cstdio>

#include "base/array.h"
#include "base/files.h"

namespace reverie::data {

/// Reads the frames of an MP4 file in order, by running `ffmpeg`. All methods throw InputError on
/// failure.
class Video {
 public:
  /// Starts at the first frame at or after `start` seconds, and yields `fps` frames per second.
  Video(Path file, double start, double fps);
  ~Video();
  Video(const Video&) = delete;
  Video& operator=(const Video&) = delete;

  /// Returns the next frame, as [height, width, 3].
  Array next();

 private:
  using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;

  [[noreturn]] void fail() const;

  Path file_;
  Stream frames_{nullptr, fclose};
  Stream messages_{nullptr, fclose};
  pid_t decoder_ = 0;
};

}  // namespace reverie::data
