#include "data/formats/formats.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/errors.h"
#include "base/text.h"

namespace reverie::data {
namespace {

bool starts_with(const Path& file, std::string_view magic) {
  std::string start(magic.size(), ' ');
  if (is_regular_file(file))
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == magic;
}

bool is_named_as_text(const Path& file) {
  constexpr std::array kExtensions = {".json", ".jsonl", ".csv", ".tsv", ".gz"};
  return std::ranges::count(kExtensions, lowercase(file.extension().string())) > 0;
}

bool is_lerobot(const Path& folder) {
  return is_directory(folder) && exists(folder / "meta/info.json") && is_directory(folder / "data");
}

bool is_zarr(const Path& folder) {
  return is_directory(folder) && (exists(folder / ".zgroup") || exists(folder / "zarr.json"));
}

/// Opens a text file that may be gzipped. zlib passes an uncompressed file through unchanged.
Lines::Fill open_text(const Path& path) {
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw InputError("cannot read it: {}", std::generic_category().message(errno));
  return [file](std::span<char> buffer) {
    const int count = gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO)
      throw InputError("cannot read it: {}", std::generic_category().message(errno));
    if (status != Z_OK) throw InputError("the file is damaged or truncated");
    return static_cast<size_t>(count);
  };
}

}  // namespace

std::vector<Format>& formats() {
  // clang-format off
  static std::vector<Format> rows = {
    {{},                 [](const Path& p) { return is_directory(p) && is_minari(p); }, read_minari},
    {{},                 is_lerobot,                                                    read_lerobot},
    {{},                 is_zarr,                            [](auto&, auto&) { refuse_zarr(); }},
    {{".parquet"},       [](const Path& p) { return starts_with(p, "PAR1"); },          read_arrow},
    {{".arrow"},         [](const Path& p) { return starts_with(p, "ARROW1"); },        read_arrow},
    {{".arrows"},        [](const Path& p) { return starts_with(p, "\xff\xff\xff\xff"); }, read_arrow},
    {{".h5", ".hdf5"},   [](const Path& p) { return starts_with(p, "\x89HDF"); },       read_hdf5},
    {{".zip", ".npz"},   [](const Path& p) { return starts_with(p, "PK\x03\x04"); },    read_zip},
  };
  // clang-format on
  return rows;
}

void refuse_zarr() {
  throw InputError(
      "this is a zarr store; open it in Python, and give its episodes to reverie.DataSet");
}

bool looks_like_data(const Path& path) {
  const bool is_file = !is_directory(path);
  return (is_file && is_named_as_text(path)) ||
         std::ranges::any_of(formats(), [&](const Format& format) {
           return format.holds(path) ||
                  (is_file &&
                   std::ranges::count(format.extensions, lowercase(path.extension().string())) > 0);
         });
}

void read_any(const Path& path, const ReadContext& reading) {
  for (const Format& format : formats()) {
    if (format.holds(path)) return format.read(path, reading);
  }
  read_text(Lines([path] { return open_text(path); }), reading);
}

void read_text(Lines lines, const ReadContext& reading) {
  const std::string_view start = lines.preview();
  if (start.empty()) {  // The preview covers only the first buffer, so check the rest.
    for (Lines whole = lines.from_the_start();;) {
      const auto line = whole.next();
      if (!line) return;
      if (!trim(line->text).empty()) break;
    }
  }
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < 26); };
  if (std::ranges::any_of(start.substr(0, 1024), is_binary)) {
    throw InputError("this is not Parquet, Arrow, HDF5, .npz, JSON lines or CSV");
  }
  if (start.starts_with('[') && trim(start, "[ \t\r\n").starts_with('{')) {
    throw InputError("this is one JSON list; write one object on each line instead");
  }
  start.starts_with('{') ? read_json_lines(lines, reading) : read_csv(lines, reading);
}

}  // namespace reverie::data
