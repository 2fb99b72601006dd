#pragma once

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/yaml.h"
#include "data/codecs/cell.h"
#include "data/codecs/packed.h"
#include "data/codecs/pickle.h"
#include "data/episode_ends.h"
#include "data/formats/formats.h"
#include "data/formats/spaces.h"

/// The parsers that are ours, as the property tests and the fuzzer drive them. On any bytes, each
/// must return or throw InputError.
namespace reverie::testing {

/// Hands the text over `stride` bytes at a time.
inline data::Lines lines_of(std::string_view text, size_t stride = 1 << 20) {
  return data::Lines([text, stride] {
    return [rest = text, stride](std::span<char> buffer) mutable {
      const size_t count = rest.copy(buffer.data(), std::min(stride, buffer.size()));
      rest.remove_prefix(count);
      return count;
    };
  });
}

inline std::vector<data::EpisodeFragment> read_text(std::string_view text) {
  std::vector<data::EpisodeFragment> fragments;
  data::EpisodeJoiner joiner;
  const auto run = [&](const data::ReadContext::Task& task) {
    data::Block block = task();
    for (const data::EpisodeFragment& fragment : block.fragments)
      joiner.add(fragment, block.source, 0);
    std::ranges::move(block.fragments, std::back_inserter(fragments));
  };
  data::read_text(lines_of(text), {.config = DataConfig(), .submit = run});
  joiner.finish(2);
  return fragments;
}

struct Parser {
  std::string_view name;  // Also that of its sample in seeds/.
  void (*parse)(std::string_view bytes);
};

constexpr auto kParsers = std::to_array<Parser>({
    {"pickle", [](std::string_view bytes) { data::unpickle_array(bytes); }},
    {"old-pickle", [](std::string_view bytes) { data::unpickle_array(bytes); }},
    {"weights-pickle", [](std::string_view bytes) { data::unpickle_arrays(bytes); }},
    {"settings-pickle", [](std::string_view bytes) { data::find_in_pickle(bytes, "gamma"); }},
    {"packed", [](std::string_view bytes) { data::unpack(bytes); }},
    {"episode", [](std::string_view bytes) { data::decode_episodes({bytes}, 0); }},
    {"space", [](std::string_view bytes) { data::from_minari_space(std::string(bytes), kAction); }},
    {"printed", [](std::string_view bytes) { data::cell_of(data::parse_printed(bytes)); }},
    {"yaml",
     [](std::string_view bytes) { inline_yaml(parse_yaml(std::string(bytes), "the file")); }},
    {"csv", [](std::string_view bytes) { read_text(bytes); }},
    {"steps", [](std::string_view bytes) { read_text(bytes); }},
    {"batches", [](std::string_view bytes) { read_text(bytes); }},
});

}  // namespace reverie::testing
