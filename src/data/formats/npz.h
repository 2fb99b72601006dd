#pragma once

#include "data/codecs/npy.h"
#include "data/formats/zip.h"
#include "data/table.h"

namespace reverie::data {

/// Reads a NumPy .npz archive. Each array is read once, from start to end. A column is one array,
/// or several with names such as "obs/arm". All methods throw InputError on failure.
class NpzFile {
 public:
  explicit NpzFile(ZipFile archive);

  std::vector<std::string> columns() const;
  bool has(const std::string& column) const { return columns_.contains(column); }
  int64_t rows(const std::string& column);
  /// Returns the size of one row of a column, assuming 4 bytes per value.
  int64_t row_bytes(const std::string& column);

  /// Reads the next `count` rows of a column.
  Arrays read(const std::string& column, int64_t count);
  /// Reads a whole column that has one number per row.
  std::vector<double> numbers(const std::string& column);
  /// Throws if a column has rows left over or fails its checksum. Call this after the last read.
  void check_ends() const;

 private:
  struct Part {
    std::string entry;
    Lines::Fill fill;
    std::optional<NpyFile> file;
  };

  /// Calls `use(key, file)` for each part.
  void for_parts(const std::string& column, const auto& use);

  ZipFile archive_;
  std::map<std::string, std::map<std::string, Part>> columns_;
};

/// For each tool, a function that recognizes its files and a function that reads them.
bool is_imitation(const NpzFile& file);
void read_imitation(NpzFile& file, const ReadContext& reading);
bool is_stable_baselines(const NpzFile& file);
void read_stable_baselines(NpzFile& file, const ReadContext& reading);
bool is_dreamer(const NpzFile& file, const DataConfig& config);
void read_dreamer(NpzFile& file, const ReadContext& reading);

}  // namespace reverie::data
