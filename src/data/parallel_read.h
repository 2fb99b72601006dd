#pragma once

#include "base/files.h"
#include "data/fragment.h"

namespace reverie::data {

struct ParallelRead {
  const DataConfig& config;
  int64_t threads = 1;
  std::function<void(Block&)> prepare;  // Runs on the thread that decoded the block.
  std::function<void(Block)> use;       // Runs on the caller's, with the blocks in their order.

  /// Decodes a few blocks ahead of `use`, and never more. An InputError names its file, and is
  /// the first one in the files' order.
  void operator()(const std::vector<Path>& paths) const;
};

}  // namespace reverie::data
