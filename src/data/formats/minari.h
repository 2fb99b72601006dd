#pragma once

#include "base/files.h"
#include "data/formats/writer.h"

/// What Minari's storage formats share.
namespace reverie::data {

/// The key under which a Parquet file written by Reverie stores its Minari-style metadata.
inline const std::string kOurMetadata = "reverie";

/// These flag an episode whose final observation is only a placeholder. `kLacksFinal` is an
/// attribute of the episode's HDF5 group, or an array in its .npz file. `kHasFinal` is a Parquet
/// column that is false in the episode's last row.
inline const std::string kLacksFinal = "reverie_lacks_final_observation";
inline const std::string kHasFinal = "reverie_has_new_obs";

/// Returns metadata with the spaces under Minari's keys, plus Reverie's format version and the
/// units of the actions.
Json write_metadata(const WriterOptions& options);
/// Copies into `source` whichever entries of `write_metadata` are present.
void read_metadata(const Json& metadata, Source& source);

/// Throws InputError if the metadata's episode count differs from `found`.
void check_episode_count(const Json& metadata, int64_t found);

/// Returns the contents of metadata.json in `folder`, or null if there is no such file.
Json minari_metadata(const Path& folder);

/// Reads one episode from its Arrow or Parquet files.
EpisodeFragment read_arrow_episode(const std::vector<Path>& files, const Origin& origin);

}  // namespace reverie::data
