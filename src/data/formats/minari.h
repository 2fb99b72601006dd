#pragma once

#include "base/files.h"
#include "data/formats/writer.h"

/// What Minari's storage formats share.
namespace reverie::data {

/// In a Parquet file that we wrote, the key of the same metadata as a Minari data set has.
inline const std::string kOurMetadata = "reverie";

/// Where an episode's final observation is only a stand-in, its group in HDF5 has the first as an
/// attribute, or its .npz file as an array; and its last row in Parquet has the second false.
inline const std::string kLacksFinal = "reverie_lacks_final_observation";
inline const std::string kHasFinal = "reverie_has_new_obs";

/// The spaces under Minari's keys, and beside them our format's version and the actions' units.
Json write_metadata(const WriterOptions& options);
/// Takes whichever of those are there.
void read_metadata(const Json& metadata, Source& source);

/// Throws InputError if the metadata counts another number of episodes.
void check_episode_count(const Json& metadata, int64_t found);

/// The metadata.json in `folder`; null if it has none of Minari's.
Json minari_metadata(const Path& folder);

/// One episode, from its Arrow or Parquet files.
EpisodeFragment read_arrow_episode(const std::vector<Path>& files, const Origin& origin);

}  // namespace reverie::data
