#pragma once

#include "data/raw_dataset.h"

/// What the files leave open. Each doubt names its cause, and the setting that decides it.
namespace reverie::data {

/// Each rests on all that the ones before it do.
enum class Reliance : uint8_t {
  kValues,  // The units of observations and actions.
  kEnds,    // Where and how episodes end.
  kOrder,   // That rows follow each other in time.
};

/// Throws InputError for the doubts about what the caller relies on.
void refuse_doubts(const RawDataset& raw, const Config& config, Reliance reliance);

/// Whatever was stored and is not used.
std::vector<std::string> omissions(const RawDataset& raw, const Config& config);

/// All the doubts, and then the omissions.
std::vector<std::string> warnings_about(const RawDataset& raw, const Config& config);

}  // namespace reverie::data
