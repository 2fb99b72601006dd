#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "reverie/error.h"

namespace reverie {

/// Puts a `Folder`'s name in place of each of its pinned paths, while it is open.
std::string with_real_paths(std::string message);

/// A BadInput whose message is formatted.
class InputError : public BadInput {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : BadInput(with_real_paths(fmt::format(format, std::forward<Args>(args)...))) {}
};

/// Something stored that cannot be used here and now, and yet may be whole: a later release wrote
/// it, say, or the file system has failed.
struct Unreadable : InputError {
  using InputError::InputError;
};

/// Thrown out of long work, once the caller has asked to stop.
struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("interrupted") {}
};

/// Runs `work`, and puts `place` before the message of any InputError from it.
decltype(auto) within(const std::string& place, const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

/// How many letters must be added, dropped or changed.
size_t edit_distance(std::string_view a, std::string_view b);
/// The one of `names` that `typed` most resembles. `names` must not be empty.
std::string nearest(std::string_view typed, const std::vector<std::string>& names);

/// `text` on one line and cut to a length that suits a message.
std::string excerpt(std::string_view text);

std::string lowercase(std::string_view text);

}  // namespace reverie
