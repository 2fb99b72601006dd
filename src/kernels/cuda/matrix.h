#pragma once

#include <cstring>
#include <initializer_list>
#include <type_traits>

#include "kernels/cuda/lanes.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace reverie::kernels::cuda {

#ifdef __CUDACC__
using Float16 = __half;
#else
using Float16 = _Float16;
#endif

/// The upper half of a float32.
struct Bfloat16 {
  Bfloat16() = default;
  /// Rounds to the nearest value, with ties to even.
  REVERIE_HOST_DEVICE explicit Bfloat16(float value) {
#ifdef __CUDA_ARCH__
    bits = __bfloat16_as_ushort(__float2bfloat16_rn(value));
#else
    uint32_t whole = 0;
    memcpy(&whole, &value, sizeof(whole));
    const bool is_nan = (whole & 0x7FFFFFFFU) > 0x7F800000U;
    bits = is_nan ? 0x7FC0U : (whole + 0x7FFFU + (whole >> 16 & 1U)) >> 16;
#endif
  }

  REVERIE_HOST_DEVICE explicit operator float() const {
    const uint32_t whole = uint32_t{bits} << 16;
    float value = 0;
    memcpy(&value, &whole, sizeof(value));
    return value;
  }

  uint16_t bits;
};

enum class Type : uint8_t { kAbsent, kFloat32, kBfloat16, kFloat16 };

constexpr size_t kPackAlignment = 16;  // The number of bytes that a GPU moves at once.

/// A pack in its memory format.
template <class Number>
struct alignas(kPackAlignment) Stored {
  REVERIE_HOST_DEVICE void read(const Number* from) {
#ifdef __CUDA_ARCH__
    for (size_t i = 0; i < sizeof(numbers) / sizeof(uint4); ++i)
      reinterpret_cast<uint4*>(numbers)[i] = reinterpret_cast<const uint4*>(from)[i];
#else
    memcpy(numbers, from, sizeof(numbers));
#endif
  }

  REVERIE_HOST_DEVICE void write(Number* to) const {
#ifdef __CUDA_ARCH__
    for (size_t i = 0; i < sizeof(numbers) / sizeof(uint4); ++i)  // nvcc splits an assignment up.
      __stwb(reinterpret_cast<uint4*>(to) + i, reinterpret_cast<const uint4*>(numbers)[i]);
#else
    memcpy(to, numbers, sizeof(numbers));
#endif
  }

  Number numbers[kPack];  // NOLINT(modernize-avoid-c-arrays)
};

/// Loads one column, or one pack of columns, from a vector.
REVERIE_HOST_DEVICE inline float load(const float* vector, int column) { return vector[column]; }
template <class Number, class Any>
REVERIE_HOST_DEVICE Pack load(const Number* vector, Columns<Any> columns) {
  Stored<Number> stored;
  stored.read(vector + columns.first);
  Pack pack;
  for (int i = 0; i < kPack; ++i) pack.values[i] = static_cast<float>(stored.numbers[i]);
  return pack;
}

REVERIE_HOST_DEVICE inline void store(float* vector, int column, float x) { vector[column] = x; }
template <class Number, class Any>
REVERIE_HOST_DEVICE void store(Number* vector, Columns<Any> columns, const Pack& pack) {
  Stored<Number> stored;
  for (int i = 0; i < kPack; ++i) stored.numbers[i] = static_cast<Number>(pack.values[i]);
  stored.write(vector + columns.first);
}

/// A non-owning view of a matrix, which is read and written as float32 whatever its stored type. An
/// absent matrix reads as zeros and ignores writes.
struct Matrix {
  REVERIE_HOST_DEVICE float operator()(int64_t row, int column) const {
    const int64_t at = row * stride + column;
    if (type == Type::kFloat32) return static_cast<const float*>(data)[at];
    if (type == Type::kBfloat16) return static_cast<float>(static_cast<const Bfloat16*>(data)[at]);
    return type == Type::kFloat16 ? static_cast<float>(static_cast<const Float16*>(data)[at]) : 0;
  }

  REVERIE_HOST_DEVICE void set(int64_t row, int column, float value) const {
    const int64_t at = row * stride + column;
    if (type == Type::kFloat32) static_cast<float*>(data)[at] = value;
    if (type == Type::kBfloat16) static_cast<Bfloat16*>(data)[at] = Bfloat16(value);
    if (type == Type::kFloat16) static_cast<Float16*>(data)[at] = static_cast<Float16>(value);
  }

  template <class Number>
  REVERIE_HOST_DEVICE Pack operator()(int64_t row, Columns<Number> columns) const {
    return data == nullptr ? 0 : load(static_cast<const Number*>(data) + row * stride, columns);
  }

  template <class Number>
  REVERIE_HOST_DEVICE void set(int64_t row, Columns<Number> columns, const Pack& values) const {
    if (data != nullptr) store(static_cast<Number*>(data) + row * stride, columns, values);
  }

  void* data = nullptr;
  int64_t stride = 0;  // From row to row; 0 repeats one row.
  int width = 0;
  Type type = Type::kAbsent;
};

/// Returns the matrices' common type if all matrices and vectors can be accessed in whole packs,
/// and kAbsent otherwise. The first matrix must not be absent.
inline Type packed_type(std::initializer_list<Matrix> matrices,
                        std::initializer_list<const float*> vectors = {}) {
  const Type type = matrices.begin()->type;
  const auto is_aligned = [](const void* data) {
    return reinterpret_cast<uintptr_t>(data) % kPackAlignment == 0;
  };
  const auto fits = [&](const Matrix& x) {
    return x.type == Type::kAbsent ||
           (x.type == type && x.width % kPack == 0 && x.stride % kPack == 0 && is_aligned(x.data));
  };
  return std::ranges::all_of(matrices, fits) && std::ranges::all_of(vectors, is_aligned)
             ? type
             : Type::kAbsent;
}

/// Calls `use` with the widest kind of column that this launch can take.
template <class Kernel, class Use>
void with_column(const Kernel& kernel, const Use& use) {
  if constexpr (requires { kernel.packs(); }) {
    const Type type = kernel.packs();
    if (type == Type::kFloat32) return use(Columns<float>());
    if (type == Type::kBfloat16) return use(Columns<Bfloat16>());
    if (type == Type::kFloat16) return use(Columns<Float16>());
  }
  use(0);
}

/// Sums over the rows of a launch, such as a parameter's gradient. Each team has its own sums,
/// which are added up later. If `data` is null, the sums are not needed.
struct Sums {
  template <class Lanes, class Column, class Value>
  REVERIE_HOST_DEVICE void add(const Lanes& lanes, int64_t row, Column column,
                               const Value& term) const {
    if (data == nullptr) return;
    float* const sums = data + static_cast<int64_t>(lanes.team) * width;
    store(sums, column, are_new && row == lanes.team ? term : load(sums, column) + term);
  }

  /// Works like `add`, but keeps a lane's first pack in registers until the team's last row.
  template <class Lanes, class Column, class Value>
  REVERIE_HOST_DEVICE void hold(const Lanes& lanes, int64_t row, Column column,
                                const Value& term) const {
    if constexpr (std::is_same_v<Value, Pack>) {
      if (column.first == lanes.index * kPack) {
        held = held + term;
        if (row >= lanes.last_round) add(lanes, lanes.team, column, held);
        return;
      }
    }
    add(lanes, row, column, term);
  }

  float* data = nullptr;  // [teams, width]
  int width = 0;
  bool are_new = false;  // If false, the sums continue from an earlier launch.
  mutable Pack held = 0;
};

}  // namespace reverie::kernels::cuda
