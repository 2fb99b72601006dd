#pragma once

#include <cstring>

#include "kernels/cuda/lanes.h"

#ifdef __CUDACC__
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
  /// To the nearest, and ties to even.
  REVERIE_HOST_DEVICE explicit Bfloat16(float value) {
    uint32_t whole = 0;
    memcpy(&whole, &value, sizeof(whole));
    const bool is_nan = (whole & 0x7FFFFFFFU) > 0x7F800000U;
    bits = is_nan ? 0x7FC0U : (whole + 0x7FFFU + (whole >> 16 & 1U)) >> 16;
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

/// Rows that someone else owns, which are read and written as float32 whatever their own type. An
/// absent matrix reads as zeros, and drops what is written.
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

  void* data = nullptr;
  int64_t stride = 0;  // From row to row; 0 repeats one row.
  int width = 0;
  Type type = Type::kAbsent;
};

/// Sums over a launch's rows, as a parameter's gradient is. Each team has its own, and they are
/// added up later. Without `data`, nobody wants them.
struct Sums {
  template <class Lanes>
  REVERIE_HOST_DEVICE void add(const Lanes& lanes, int64_t row, int column, float term) const {
    if (data == nullptr) return;
    float& sum = data[static_cast<int64_t>(lanes.team) * width + column];
    sum = are_new && row == lanes.team ? term : sum + term;
  }

  float* data = nullptr;  // [teams, width]
  int width = 0;
  bool are_new = false;  // Or else they go on from an earlier launch's.
};

}  // namespace reverie::kernels::cuda
