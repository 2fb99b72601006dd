#pragma once

#include <memory>
#include <optional>

#include "base/array.h"
#include "base/files.h"

namespace reverie::data {

/// A group or a dataset in an HDF5 file. Only one thread may use HDF5 at a time. Failures throw
/// InputError. Links and external storage that lead out of the file are never followed.
class Hdf5Node {
 public:
  static Hdf5Node open(const Path& file);
  static Hdf5Node create(const Path& file);

  bool is_group() const;
  /// Returns the names of a group's children, in natural order (2 before 10).
  std::vector<std::string> names() const;
  Hdf5Node child(const std::string& name) const;
  std::optional<std::string> text_attribute(const std::string& name) const;
  bool has_attribute(const std::string& name) const;

  /// Returns a dataset's shape.
  Shape shape() const;
  bool holds_text() const;
  bool holds_blobs() const;  // Blobs are variable-length byte strings.
  /// Reads rows [begin, end) of a dataset.
  Array read(int64_t begin, int64_t end) const;
  /// Reads a dataset that holds a single number.
  int64_t read_integer() const;
  std::vector<std::string> read_blobs() const;

  Hdf5Node add_group(const std::string& name) const;
  void add_dataset(const std::string& name, const Array& values) const;
  void add_attribute(const std::string& name, int64_t value) const;
  void flush() const;

 private:
  /// An HDF5 identifier, which is released when its last copy is destroyed.
  class Id {
   public:
    /// Throws if `id` is HDF5's error value.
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
