#pragma once

#include <string_view>

#include "base/array.h"

namespace reverie::data {

/// Returns whether the bytes start with the signature of a JPEG or PNG file.
bool is_image_file(std::string_view bytes);
/// Decodes a JPEG or PNG file to uint8 [height, width, channels], or [height, width] if the image
/// is grey. Throws InputError if the file is damaged or has another format.
Array decode_image(std::string_view bytes);

/// Resizes each row's image. The width axis must directly follow `height_axis`. Each new pixel is
/// the mean of the area that it covers.
Array resized(const Array& images, size_t height_axis, int64_t height, int64_t width);

}  // namespace reverie::data
