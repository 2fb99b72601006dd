#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace reverie {

/// A wrong argument, setting or input file. Any other exception is a failure while running.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The one of `names` that `typed` most resembles. `names` must not be empty.
std::string nearest(std::string_view typed, const std::vector<std::string>& names);

/// `text` on one line and cut to a length that suits a message.
std::string excerpt(std::string_view text);

std::string lowercase(std::string_view text);

}  // namespace reverie
