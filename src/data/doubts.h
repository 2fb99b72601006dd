#pragma once

#include "data/raw_dataset.h"

/// Finds ambiguities ("doubts") in a data set. Each message names the cause and the setting that
/// resolves it.
namespace reverie::data {

/// What the caller needs to be unambiguous. Each level includes the levels before it.
enum class Reliance : uint8_t {
  kValues,  // The units of observations and actions.
  kEnds,    // Where and how episodes end.
  kOrder,   // The order of the rows in time.
};

/// Throws InputError if anything that the caller relies on is ambiguous.
void refuse_doubts(const RawDataset& raw, const Config& config, Reliance reliance);

/// Returns warnings about data that is missing, unused, or does not match the environment.
std::vector<std::string> omissions(const RawDataset& raw, const Config& config);

/// Returns a warning for every ambiguity, followed by the `omissions`.
std::vector<std::string> warnings_about(const RawDataset& raw, const Config& config);

}  // namespace reverie::data
