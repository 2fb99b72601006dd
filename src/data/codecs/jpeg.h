#pragma once

#include <string_view>

#include "base/array.h"

namespace reverie::data {

bool is_jpeg(std::string_view bytes);

/// [height, width, 3], or [height, width] if it is grey. Throws InputError if it is damaged.
Array decode_jpeg(std::string_view bytes);

}  // namespace reverie::data
