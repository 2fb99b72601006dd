#pragma once

#include "base/files.h"
#include "data/formats/lines.h"

struct zip;

namespace reverie::data {

/// Only one thread may use it and its entries. Everything here throws InputError.
class ZipFile {
 public:
  explicit ZipFile(const Path& file);

  /// Without folders, and the hidden files that some systems add.
  std::vector<std::string> names() const;
  /// Several entries may be open at once.
  Lines::Fill open(const std::string& name) const;

 private:
  std::shared_ptr<zip> archive_;
};

}  // namespace reverie::data
