#include "report/image_files.h"

#include <gif_lib.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace reverie {
namespace {

constexpr size_t kPaletteSize = 256;
constexpr double kDreamFramesPerSecond = 8;

void check(int status) {
  if (status != GIF_OK) throw std::runtime_error("a GIF could not be encoded");
}

/// A frame as indices into its own palette.
struct Indexed {
  /// Drops low bits until the colours fit the palette. Each entry is then the mean of its pixels.
  explicit Indexed(std::span<const uint8_t> rgb) : pixels(rgb.size() / 3) {
    for (int dropped = 0; !try_fit(rgb, dropped);) ++dropped;
    std::array<std::array<int64_t, 4>, kPaletteSize> sums{};
    for (size_t i = 0; i < rgb.size(); ++i) sums[pixels[i / 3]][i % 3] += rgb[i];
    for (const GifPixelType index : pixels) ++sums[index][3];
    std::ranges::transform(sums, palette.begin(), [](const auto& sum) {
      const auto mean = [&](int c) {
        return static_cast<GifByteType>(sum[c] / std::max<int64_t>(sum[3], 1));
      };
      return GifColorType{mean(0), mean(1), mean(2)};
    });
  }

  /// Drops bits from blue first and from green last, since the eye is most sensitive to green.
  bool try_fit(std::span<const uint8_t> rgb, int dropped) {
    std::unordered_map<int, GifPixelType> indices;
    for (size_t i = 0; i < pixels.size(); ++i) {
      const int key = rgb[3 * i] >> (dropped + 1) / 3 << 16 | rgb[3 * i + 1] >> dropped / 3 << 8 |
                      rgb[3 * i + 2] >> (dropped + 2) / 3;
      pixels[i] = indices.try_emplace(key, indices.size()).first->second;
      if (indices.size() > kPaletteSize) return false;
    }
    return true;
  }

  std::vector<GifPixelType> pixels;
  std::array<GifColorType, kPaletteSize> palette{};
};

}  // namespace

std::string encode_png(const Array& picture) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.shape()[1]),
                  .height = static_cast<png_uint_32>(picture.shape()[0]),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.bytes().data(), 0,
                                nullptr) == 0) {
    throw std::runtime_error("a PNG could not be encoded");
  }
  return bytes.substr(0, size);
}

// Browsers slow down anything faster than 50 frames a second.
Gif::Gif(double frames_per_second)
    : hundredths_(std::max(2, static_cast<int>(std::lround(100 / frames_per_second)))) {}

Gif::~Gif() {
  if (file_ != nullptr) EGifCloseFile(file_, nullptr);
}

void Gif::start(const Shape& shape) {
  const auto append = [](GifFileType* file, const GifByteType* bytes, int count) {
    static_cast<std::string*>(file->UserData)->append(bytes, bytes + count);
    return count;
  };
  shape_ = shape;
  file_ = EGifOpen(&bytes_, append, nullptr);
  if (file_ == nullptr) throw std::bad_alloc();
  EGifSetGifVersion(file_, /*gif89=*/true);
  check(EGifPutScreenDesc(file_, static_cast<int>(shape[1]), static_cast<int>(shape[0]), 8, 0,
                          nullptr));
  check(EGifPutExtensionLeader(file_, APPLICATION_EXT_FUNC_CODE));
  check(EGifPutExtensionBlock(file_, 11, "NETSCAPE2.0"));
  check(EGifPutExtensionBlock(file_, 3, "\1\0\0"));  // Loop for ever.
  check(EGifPutExtensionTrailer(file_));
}

void Gif::add(const Array& frame) {
  if (file_ == nullptr) start(frame.shape());
  if (frame.shape() != shape_) throw std::runtime_error("a video's frames changed their size");
  Indexed indexed(frame.values<uint8_t>());
  const GraphicsControlBlock control{.DisposalMode = DISPOSE_DO_NOT,
                                     .DelayTime = hundredths_,
                                     .TransparentColor = NO_TRANSPARENT_COLOR};
  std::array<GifByteType, 4> extension{};
  EGifGCBToExtension(&control, extension.data());
  check(EGifPutExtension(file_, GRAPHICS_EXT_FUNC_CODE, extension.size(), extension.data()));
  const ColorMapObject colours{
      .ColorCount = kPaletteSize, .BitsPerPixel = 8, .Colors = indexed.palette.data()};
  check(EGifPutImageDesc(file_, 0, 0, file_->SWidth, file_->SHeight, /*GifInterlace=*/false,
                         &colours));
  check(EGifPutLine(file_, indexed.pixels.data(), static_cast<int>(indexed.pixels.size())));
}

std::string Gif::finish() {
  check(EGifCloseFile(std::exchange(file_, nullptr), nullptr));
  return bytes_;
}

std::string encode_gif(const std::vector<Array>& frames) {
  Gif gif(kDreamFramesPerSecond);
  for (const Array& frame : frames) gif.add(frame);
  return gif.finish();
}

}  // namespace reverie
