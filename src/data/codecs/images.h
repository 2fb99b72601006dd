#pragma once

#include <string_view>

#include "base/array.h"

/// Pictures are bytes: [height, width, channels], or [height, width] if they are grey.
namespace reverie::data {

/// Whether the bytes start as a JPEG or a PNG file does.
bool is_image_file(std::string_view bytes);
/// Throws InputError if it is neither, or is damaged.
Array decode_image(std::string_view bytes);

/// Whether rows of that type and shape are taken for pictures.
bool are_pictures(DType dtype, const Shape& row_shape);
/// Rows of pictures. Each new pixel is the mean of the area that it covers.
Array resized(const Array& pictures, int64_t height, int64_t width);

}  // namespace reverie::data
