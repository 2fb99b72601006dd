#pragma once

#include "data/formats/hdf5_node.h"
#include "data/fragment.h"

/// What the readers of HDF5 files share.
namespace reverie::data {

using Datasets = std::map<std::string, Hdf5Node>;

/// Returns a column's datasets: either one with the key "", or all those in a group. Throws
/// InputError if there are none.
Datasets datasets_of(const Hdf5Node& group, const std::string& column);

bool is_robomimic(const Hdf5Node& root);
void read_robomimic(const Hdf5Node& root, const ReadContext& reading);

}  // namespace reverie::data
