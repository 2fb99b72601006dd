#pragma once

#include "base/files.h"
#include "data/formats/lines.h"

struct zip;

namespace reverie::data {

/// A zip archive. Only one thread may use the archive and its entries. All methods throw InputError
/// on failure.
class ZipFile {
 public:
  explicit ZipFile(const Path& file);

  /// Returns the entries' names, without folders and the hidden files that some systems add.
  std::vector<std::string> names() const;
  /// Opens an entry for reading. Several entries may be open at once.
  Lines::Fill open(const std::string& name) const;

 private:
  std::shared_ptr<zip> archive_;
};

}  // namespace reverie::data
