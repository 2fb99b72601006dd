#pragma once

#include "data/codecs/npy.h"
#include "data/formats/zip.h"
#include "data/table.h"

namespace reverie::data {

/// NumPy's archive of arrays, each of which is read once from its start. A column is one array, or
/// several with names such as "obs/arm". Everything here throws InputError.
class NpzFile {
 public:
  explicit NpzFile(ZipFile archive);

  std::vector<std::string> columns() const;
  bool has(const std::string& column) const { return columns_.contains(column); }
  int64_t rows(const std::string& column);
  /// As if its numbers were float32.
  int64_t row_bytes(const std::string& column);

  /// A column's next rows.
  Arrays read(const std::string& column, int64_t count);
  /// A column of one number a row.
  std::vector<double> numbers(const std::string& column);
  /// Once all is read: that no column had rows to spare, and that their checksums hold.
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

/// Whether each tool wrote the file, and its reader.
bool is_imitation(const NpzFile& file);
void read_imitation(NpzFile& file, const ReadContext& reading);
bool is_stable_baselines(const NpzFile& file);
void read_stable_baselines(NpzFile& file, const ReadContext& reading);
bool is_dreamer(const NpzFile& file, const DataConfig& config);
void read_dreamer(NpzFile& file, const ReadContext& reading);

}  // namespace reverie::data
