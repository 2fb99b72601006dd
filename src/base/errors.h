#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "reverie/error.h"

namespace reverie {

/// Replaces each `Folder::pinned` path in the message with the folder's real path. The Folder must
/// still be open.
std::string with_real_paths(std::string message);

/// A BadInput whose message is formatted.
class InputError : public BadInput {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : BadInput(with_real_paths(fmt::format(format, std::forward<Args>(args)...))) {}
};

/// Thrown for a file that may be intact but cannot be used now. For example, a later release wrote
/// it, or the file system failed.
struct Unreadable : InputError {
  using InputError::InputError;
};

/// Thrown from long-running work once the caller has asked to stop.
struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("interrupted") {}
};

/// Runs `work`, and prefixes the message of any InputError with `place`.
decltype(auto) within(const std::string& place, const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

/// Returns how many characters must be inserted, deleted or replaced to turn `a` into `b`.
size_t edit_distance(std::string_view a, std::string_view b);
/// Returns the name that is most similar to `typed`. `names` must not be empty.
std::string nearest(std::string_view typed, const std::vector<std::string>& names);

/// Returns `text` on one line, shortened to suit a message.
std::string excerpt(std::string_view text);

std::string lowercase(std::string_view text);

}  // namespace reverie
