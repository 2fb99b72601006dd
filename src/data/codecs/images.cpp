#include "data/codecs/images.h"

#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <memory>

#include "base/errors.h"
#include "data/codecs/numbers.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

Array decode_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0) throw InputError("the JPEG is damaged ({})", tjGetErrorStr2(decoder.get()));
  };
  const auto* const start = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(decoder.get(), start, bytes.size(), &width, &height, &subsampling,
                            &colours));
  const bool grey = colours == TJCS_GRAY;
  const Shape shape = grey ? Shape{height, width} : Shape{height, width, 3};
  checked_bytes(shape, 1, kLargestStep);
  Array image(DType::kUint8, shape);
  check(tjDecompress2(decoder.get(), start, bytes.size(), image.values<uint8_t>().data(), width, 0,
                      height, grey ? TJPF_GRAY : TJPF_RGB, 0));
  return image;
}

Array decode_png(std::string_view bytes) {
  png_image header{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> decoder(&header, png_image_free);
  const auto check = [&](int status) {
    if (status == 0) throw InputError("the PNG is damaged ({})", header.message);
  };
  check(png_image_begin_read_from_memory(&header, bytes.data(), bytes.size()));
  if ((header.format & PNG_FORMAT_FLAG_LINEAR) != 0)
    throw InputError("the PNG has 16 bits a channel; only 8 are read");
  header.format &= PNG_FORMAT_RGBA;  // Expands a palette into colours.
  Shape shape = {header.height, header.width, PNG_IMAGE_PIXEL_CHANNELS(header.format)};
  if (shape[2] == 1) shape.pop_back();
  checked_bytes(shape, 1, kLargestStep);
  Array image(DType::kUint8, shape);
  check(png_image_finish_read(&header, nullptr, image.bytes().data(), 0, nullptr));
  return image;
}

/// Resizes the middle axis of values shaped [blocks, from, inner] to length `to`, by averaging.
template <class Value>
std::vector<float> area_means(std::span<const Value> values, int64_t from, int64_t to,
                              int64_t inner) {
  const int64_t blocks = std::ssize(values) / from / inner;
  std::vector<float> means(blocks * to * inner);
  // In units of 1/(from·to) of the axis, an old pixel has length `to` and a new one `from`.
  for (int64_t block = 0; block < blocks; ++block) {
    for (int64_t at = 0; at < from * to;) {
      const int64_t end = std::min((at / to + 1) * to, (at / from + 1) * from);
      const float share = static_cast<float>(end - at) / static_cast<float>(from);
      const Value* const old = &values[(block * from + at / to) * inner];
      float* const mean = &means[(block * to + at / from) * inner];
      for (int64_t i = 0; i < inner; ++i) mean[i] += share * static_cast<float>(old[i]);
      at = end;
    }
  }
  return means;
}

}  // namespace

bool is_image_file(std::string_view bytes) {
  return is_png(bytes) || bytes.starts_with("\xff\xd8\xff");
}

Array decode_image(std::string_view bytes) {
  return is_png(bytes) ? decode_png(bytes) : decode_jpeg(bytes);
}

Array resized(const Array& images, size_t height_axis, int64_t height, int64_t width) {
  const Shape& old = images.shape();
  const int64_t inner =
      element_count({old.begin() + static_cast<int64_t>(height_axis) + 2, old.end()});
  Shape shape = old;
  shape[height_axis] = height;
  shape[height_axis + 1] = width;
  checked_bytes(shape, static_cast<int64_t>(size_of(images.dtype())), kLargestRead);
  Array all(images.dtype(), shape);
  Array means(DType::kFloat32, all.row_shape());
  const int64_t size = element_count(images.row_shape());
  for (int64_t row = 0; row < images.rows(); ++row) {
    const std::vector<float> lines = with_values(images, [&](auto values) {
      return area_means(values.subspan(row * size, size), old[height_axis], height,
                        old[height_axis + 1] * inner);
    });
    std::ranges::copy(area_means(std::span(lines), old[height_axis + 1], width, inner),
                      means.values<float>().begin());
    const Array rounded = cast(means, all.dtype());
    std::ranges::copy(rounded.bytes(), all.row(row).begin());
  }
  return all;
}

}  // namespace reverie::data
