#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "reverie/error.h"

namespace reverie {

enum class DType : uint8_t { kFloat32, kUint8, kInt64, kBool, kFloat64 };

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::kFloat32;
  if constexpr (std::is_same_v<T, uint8_t>) return DType::kUint8;
  if constexpr (std::is_same_v<T, int64_t>) return DType::kInt64;
  if constexpr (std::is_same_v<T, bool>) return DType::kBool;
  if constexpr (std::is_same_v<T, double>) return DType::kFloat64;
}

using Shape = std::vector<int64_t>;

/// A dense, row-major array that owns its values.
class REVERIE_API Array {
 public:
  Array() = default;
  /// Creates an array of zeros.
  Array(DType dtype, Shape shape);

  /// These create a float32 vector, a float64 vector and an int64 scalar.
  static Array floats(const std::vector<double>& values);
  static Array doubles(const std::vector<double>& values);
  static Array integer(int64_t value);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const;
  /// These return the length of the first axis, and the shape of the remaining axes.
  int64_t rows() const { return shape_.at(0); }
  Shape row_shape() const { return {shape_.begin() + 1, shape_.end()}; }
  /// Changes the shape and keeps the values. The number of elements must stay the same.
  void reshape(Shape shape);
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  /// Returns the bytes at one index of the first axis.
  std::span<std::byte> row(int64_t index) { return bytes().subspan(index * stride(), stride()); }
  std::span<const std::byte> row(int64_t index) const {
    return bytes().subspan(index * stride(), stride());
  }

  /// Returns the values as T. Throws std::logic_error unless T matches `dtype()`.
  template <class T>
  std::span<T> values() {
    return {reinterpret_cast<T*>(bytes_.data()), count_as<T>()};
  }
  template <class T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(bytes_.data()), count_as<T>()};
  }

  bool operator==(const Array&) const = default;

 private:
  size_t stride() const { return bytes_.size() / shape_.at(0); }

  template <class T>
  size_t count_as() const {
    if (dtype_of<T>() != dtype_) throw std::logic_error("an array was read as another type");
    return bytes_.size() / sizeof(T);
  }

  DType dtype_ = DType::kFloat32;
  Shape shape_ = {0};
  std::vector<std::byte> bytes_;
};

/// An observation or an action, with one array for each named part.
using Arrays = std::map<std::string, Array>;

/// Metrics, by name.
using Scalars = std::map<std::string, double>;

}  // namespace reverie
