#include "data/formats/formats.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/errors.h"
#include "core/text.h"

namespace reverie::data {
namespace {

struct Format {
  std::string_view magic;
  void (*read)(const Path&, const Reading&);
};

constexpr auto kBinaryFormats = std::to_array<Format>({
    {"PAR1", read_arrow},
    {"ARROW1", read_arrow},
    {"\x89HDF", read_hdf5},
    {"PK\x03\x04", read_zip},
});

constexpr auto kExtensions = std::to_array<std::string_view>(
    {".parquet", ".arrow", ".h5", ".hdf5", ".zip", ".json", ".jsonl", ".csv", ".tsv"});

/// Null for any other file.
const Format* binary_format(const Path& file) {
  std::string start(8, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  const auto* const format = std::ranges::find_if(
      kBinaryFormats, [&](const Format& known) { return start.starts_with(known.magic); });
  return format == kBinaryFormats.end() ? nullptr : format;
}

}  // namespace

bool looks_like_data(const Path& file) {
  return std::ranges::count(kExtensions, lowercase(file.extension().string())) > 0 ||
         binary_format(file) != nullptr;
}

void read_any(const Path& path, const Reading& reading) {
  if (is_directory(path)) return read_minari(path, reading);
  if (const Format* format = binary_format(path)) return format->read(path, reading);
  std::ifstream file(path, std::ios::binary);
  const auto fill = [&](std::span<char> buffer) {
    file.read(buffer.data(), std::ssize(buffer));
    if (!file && !file.eof())
      throw InputError("cannot read it: {}", std::generic_category().message(errno));
    return static_cast<size_t>(file.gcount());
  };
  read_text(Lines(fill), reading);
}

void read_text(Lines lines, const Reading& reading) {
  const std::string_view start = lines.preview();
  if (start.empty()) throw InputError("the file is empty");
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < 26); };
  if (std::ranges::any_of(start.substr(0, 1024), is_binary)) {
    throw InputError("this is not Parquet, Arrow, HDF5, JSON lines, CSV or a zip of text files");
  }
  if (start.starts_with('[') && trim(start, "[ \t\r\n").starts_with('{')) {
    throw InputError("this is one JSON list; write one object on each line instead");
  }
  start.starts_with('{') ? read_json_lines(lines, reading) : read_csv(lines, reading);
}

}  // namespace reverie::data
