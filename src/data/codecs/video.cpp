#include "data/codecs/video.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/errors.h"
#include "base/spawn.h"
#include "base/text.h"
#include "data/codecs/numbers.h"
#include "data/limits.h"

namespace reverie::data {

Video::Video(Path file, double start, double fps)
    : file_(std::move(file)), messages_(tmpfile(), fclose) {
  std::array<int, 2> ends{};
  if (!messages_ || pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start ffmpeg");
  frames_.reset(fdopen(ends[0], "r"));
  const Stream theirs(fdopen(ends[1], "w"), fclose);
  // Forcing the MP4 format prevents the file from being a playlist that opens other files. The
  // output is PPM because each PPM frame states its size.
  // clang-format off
  const std::vector<std::string> command = {
      "ffmpeg", "-v", "error", "-xerror", "-ss", fmt::format("{:.6f}", start),
      "-f", "mp4", "-i", "file:" + file_.string(),
      "-an", "-vf", fmt::format("setpts=PTS-STARTPTS,fps={}", fps),
      "-f", "image2pipe", "-c:v", "ppm", "-pix_fmt", "rgb24", "pipe:1"};
  // clang-format on
  try {
    decoder_ = spawn(command, {.descriptors = {{STDOUT_FILENO, ends[1]},
                                               {STDERR_FILENO, fileno(messages_.get())}}});
  } catch (const std::system_error& error) {
    throw InputError("videos need FFmpeg, but the program ffmpeg cannot be started ({})",
                     error.code().message());
  }
}

Video::~Video() { end_group(decoder_); }

Array Video::next() {
  int width = 0;
  int height = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): six digits cannot overflow.
  if (fscanf(frames_.get(), "P6 %6d %6d 255", &width, &height) != 2 || getc(frames_.get()) != '\n')
    fail();
  const Shape shape = {height, width, 3};
  const auto bytes = static_cast<size_t>(checked_bytes(shape, 1, kLargestStep));
  Array frame(DType::kUint8, shape);
  if (fread(frame.bytes().data(), 1, bytes, frames_.get()) != bytes) fail();
  return frame;
}

void Video::fail() const {
  std::array<char, 200> said{};
  if (pread(fileno(messages_.get()), said.data(), said.size() - 1, 0) <= 0)
    throw InputError("{} has fewer frames than the episode has steps", file_.string());
  const std::string_view lines(said.data());
  throw InputError("ffmpeg cannot decode {}: {}", file_.string(),
                   trim(lines.substr(0, lines.find('\n'))));
}

}  // namespace reverie::data
