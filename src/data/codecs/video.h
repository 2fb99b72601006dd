#pragma once

#include <sys/types.h>

#include <cstdio>

#include "base/array.h"
#include "base/files.h"

namespace reverie::data {

/// The frames of an MP4 file, in order, as the program `ffmpeg` decodes them. Everything here
/// throws InputError.
class Video {
 public:
  /// Begins with the first frame that is not before `start`, in seconds, and gives `fps` of
  /// them for each second.
  Video(Path file, double start, double fps);
  ~Video();
  Video(const Video&) = delete;
  Video& operator=(const Video&) = delete;

  /// The next frame, [height, width, 3].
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
