#pragma once

#include <memory>
#include <optional>

#include "base/array.h"
#include "base/files.h"

namespace reverie::data {

/// A group or a dataset in an HDF5 file. The library allows one thread at a time. Failures throw
/// InputError. No link or storage that leads out of the file is followed.
class Hdf5Node {
 public:
  static Hdf5Node open(const Path& file);
  static Hdf5Node create(const Path& file);

  bool is_group() const;
  /// Of a group, with numbers counted as numbers.
  std::vector<std::string> names() const;
  Hdf5Node child(const std::string& name) const;
  std::optional<std::string> text_attribute(const std::string& name) const;
  bool has_attribute(const std::string& name) const;

  /// Of a dataset.
  Shape shape() const;
  bool holds_text() const;
  bool holds_blobs() const;  // Runs of bytes, each with its own length.
  /// Rows [begin, end).
  Array read(int64_t begin, int64_t end) const;
  /// Of a dataset that is one number.
  int64_t read_integer() const;
  std::vector<std::string> read_blobs() const;

  Hdf5Node add_group(const std::string& name) const;
  void add_dataset(const std::string& name, const Array& values) const;
  void add_attribute(const std::string& name, int64_t value) const;
  void flush() const;

 private:
  /// An id of the library's, which is released with its last copy.
  class Id {
   public:
    /// Throws if `id` stands for a failure.
    explicit Id(int64_t id);
    operator int64_t() const { return *id_; }

   private:
    std::shared_ptr<const int64_t> id_;
  };

  explicit Hdf5Node(Id id) : id_(std::move(id)) {}
  static Id type_of(DType dtype);
  DType dtype() const;
  void check_storage() const;

  Id id_;
};

}  // namespace reverie::data
