#include "base/errors.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <numeric>

namespace reverie {
namespace {

constexpr size_t kLongestExcerpt = 60;

}  // namespace

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string with_real_paths(std::string message) {
  constexpr std::string_view kPinned = "/proc/self/fd/";
  for (size_t at = 0; (at = message.find(kPinned, at)) != std::string::npos; ++at) {
    const size_t length = message.find_first_not_of("0123456789", at + kPinned.size()) - at;
    const std::string pinned = message.substr(at, length);
    std::error_code closed;
    if (std::filesystem::is_directory(pinned, closed))
      message.replace(at, length, std::filesystem::read_symlink(pinned, closed).string());
  }
  return message;
}

std::string nearest(std::string_view typed, const std::vector<std::string>& names) {
  const std::string wanted = lowercase(typed.substr(0, kLongestExcerpt));
  // A name that contains the typed text ranks just behind a one-letter typo.
  const auto rank = [&](const std::string& name) {
    const std::string candidate = lowercase(name);
    const size_t distance = edit_distance(wanted, candidate);
    const bool holds = candidate.find(wanted) != std::string::npos;
    return std::pair(holds ? std::min<size_t>(distance, 2) : distance, distance);
  };
  return std::ranges::min(names, {}, rank);
}

std::string excerpt(std::string_view text) {
  std::string line(text.substr(0, kLongestExcerpt));
  std::ranges::replace_if(line, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return text.size() > line.size() ? line + "..." : line;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

}  // namespace reverie
