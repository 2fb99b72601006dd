#pragma once

#include "base/files.h"
#include "data/formats/lines.h"
#include "data/fragment.h"

/// One reader for each kind of file. All throw InputError for anything that they cannot read.
namespace reverie::data {

class ZipFile;

struct Format {
  std::vector<std::string> extensions;  // That mark a file in a folder as data.
  bool (*holds)(const Path& file_or_folder);
  void (*read)(const Path&, const ReadContext&);
};

/// The first that holds a path reads it. A file that none holds is read as text.
std::vector<Format>& formats();

/// Picks the reader by what `path` holds.
void read_any(const Path& path, const ReadContext& reading);
/// Whether a file's name or its first bytes say that it is data; or a folder is one data set.
bool looks_like_data(const Path& path);

/// RLlib's three forms, `imitation`'s or a user's table, in Parquet or in Arrow's file or stream
/// format.
void read_arrow(const Path& path, const ReadContext& reading);
/// Decodes cells that each hold an episode, or a chunk of one, in RLlib's msgpack.
Block decode_episodes(const std::vector<std::string_view>& cells, int64_t first_row);

/// Minari's file, D4RL's, d3rlpy's or robomimic's.
void read_hdf5(const Path& file, const ReadContext& reading);
/// Any text files in it, or else the next.
void read_zip(const Path& file, const ReadContext& reading);
/// The arrays of `imitation`, Stable Baselines or Dreamer; or one episode, or a user's table.
void read_npz(const ZipFile& archive, const ReadContext& reading);

void read_lerobot(const Path& folder, const ReadContext& reading);
/// Its arrays have no usual names, so it is left to Python.
[[noreturn]] void refuse_zarr();

/// Picks one of the next two.
void read_text(Lines lines, const ReadContext& reading);
/// A step or a SampleBatch on each line.
void read_json_lines(Lines& lines, const ReadContext& reading);
void read_csv(Lines& lines, const ReadContext& reading);

/// A data set's folder, or the `data` folder in it.
bool is_minari(const Path& folder);
void read_minari(const Path& folder, const ReadContext& reading);

}  // namespace reverie::data
