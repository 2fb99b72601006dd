#pragma once

#include <string_view>

#include "base/array.h"

namespace reverie::data {

/// Whether the bytes start as a JPEG or a PNG file does.
bool is_image_file(std::string_view bytes);
/// Bytes, as [height, width, channels], or [height, width] if it is grey. Throws InputError if it
/// is neither, or is damaged.
Array decode_image(std::string_view bytes);

/// Rows of images, whose width's axis follows their height's. Each new pixel is the mean of the
/// area that it covers.
Array resized(const Array& images, size_t height_axis, int64_t height, int64_t width);

}  // namespace reverie::data
