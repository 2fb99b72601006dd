#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace reverie {

enum class DType : uint8_t { kFloat32, kUint8, kInt64, kBool, kFloat64 };

size_t size_of(DType dtype);
std::string name_of(DType dtype);
/// Throws InputError for a name that `name_of` does not give.
DType dtype_named(const std::string& name);

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::kFloat32;
  if constexpr (std::is_same_v<T, uint8_t>) return DType::kUint8;
  if constexpr (std::is_same_v<T, int64_t>) return DType::kInt64;
  if constexpr (std::is_same_v<T, bool>) return DType::kBool;
  if constexpr (std::is_same_v<T, double>) return DType::kFloat64;
}

using Shape = std::vector<int64_t>;

int64_t element_count(const Shape& shape);

/// A dense array that owns its values. Data crosses the layers below libtorch in this form.
class Array {
 public:
  Array() = default;
  /// All zeros.
  Array(DType dtype, Shape shape);

  /// A float32 vector, a float64 one, and an int64 scalar.
  static Array floats(const std::vector<double>& values);
  static Array doubles(const std::vector<double>& values);
  static Array integer(int64_t value);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return static_cast<int64_t>(bytes_.size() / size_of(dtype_)); }
  /// The first axis's length, and the shape under it.
  int64_t rows() const { return shape_.at(0); }
  Shape row_shape() const { return {shape_.begin() + 1, shape_.end()}; }
  /// The same values under another shape of the same size.
  void reshape(Shape shape);
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  /// One index of the first axis.
  std::span<std::byte> row(int64_t index) { return bytes().subspan(index * stride(), stride()); }
  std::span<const std::byte> row(int64_t index) const {
    return bytes().subspan(index * stride(), stride());
  }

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

/// Calls `use` with the array's values, as a span of their own type.
template <class AnyArray>
decltype(auto) with_values(AnyArray& array, const auto& use) {
  switch (array.dtype()) {
    case DType::kFloat32:
      return use(array.template values<float>());
    case DType::kUint8:
      return use(array.template values<uint8_t>());
    case DType::kInt64:
      return use(array.template values<int64_t>());
    case DType::kBool:
      return use(array.template values<bool>());
    default:
      return use(array.template values<double>());
  }
}

/// `shape` under a first axis of `rows`.
Shape stacked(int64_t rows, Shape shape);

using Arrays = std::map<std::string, Array>;

/// Writes `item` at one index of the first axis of `batch`, key by key.
void put_row(Arrays& batch, int64_t index, const Arrays& item);
Arrays get_row(const Arrays& batch, int64_t index);

}  // namespace reverie
