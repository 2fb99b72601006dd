#pragma once

#include "base/files.h"
#include "data/formats/lines.h"
#include "data/fragment.h"

/// One reader for each file format. Every reader throws InputError for input that it cannot read.
namespace reverie::data {

class ZipFile;

struct Format {
  std::vector<std::string> extensions;  // They identify a file in a folder as data.
  bool (*holds)(const Path& file_or_folder);
  void (*read)(const Path&, const ReadContext&);
};

/// Returns the known formats. A path is read by the first format whose `holds` accepts it, or as
/// text if none does.
std::vector<Format>& formats();

/// Reads `path` with the reader that matches its contents.
void read_any(const Path& path, const ReadContext& reading);
/// Returns whether a file's name or first bytes identify it as data, or a folder is one data set.
bool looks_like_data(const Path& path);

/// Reads a Parquet file, an Arrow file or an Arrow stream. It may hold any of RLlib's three
/// layouts, episodes from the `imitation` library, or a user's table.
void read_arrow(const Path& path, const ReadContext& reading);
/// Decodes cells that each hold an episode, or a chunk of one, in RLlib's msgpack.
Block decode_episodes(const std::vector<std::string_view>& cells, int64_t first_row);

/// Reads an HDF5 file from Minari, D4RL, d3rlpy or robomimic.
void read_hdf5(const Path& file, const ReadContext& reading);
/// Reads a zip archive: with `read_npz` if it holds only .npy files, and otherwise as text files.
void read_zip(const Path& file, const ReadContext& reading);
/// Reads an .npz file from `imitation`, Stable Baselines or Dreamer, or one that holds a user's
/// single episode or table.
void read_npz(const ZipFile& archive, const ReadContext& reading);

void read_lerobot(const Path& folder, const ReadContext& reading);
/// Throws InputError that tells the user to open a zarr store in Python. Zarr arrays have no
/// standard names to look for.
[[noreturn]] void refuse_zarr();

/// Reads text as JSON lines or as CSV, depending on how it starts.
void read_text(Lines lines, const ReadContext& reading);
/// Reads JSON lines that each hold one step or one SampleBatch.
void read_json_lines(Lines& lines, const ReadContext& reading);
void read_csv(Lines& lines, const ReadContext& reading);

/// Returns whether `folder` is a Minari data set, or the `data` folder inside one.
bool is_minari(const Path& folder);
void read_minari(const Path& folder, const ReadContext& reading);

}  // namespace reverie::data
