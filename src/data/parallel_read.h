#pragma once

#include "base/files.h"
#include "data/fragment.h"

namespace reverie::data {

struct ParallelRead {
  const DataConfig& config;
  int64_t threads = 1;
  std::function<void(Block&)> prepare;  // Runs on the thread that decoded the block.
  std::function<void(Block)> use;       // Runs on the calling thread, in block order.

  /// Reads the files, decoding at most a few blocks ahead of `use`. If several blocks fail, throws
  /// the first error in file order. An InputError names its file.
  void operator()(const std::vector<Path>& paths) const;
};

}  // namespace reverie::data
