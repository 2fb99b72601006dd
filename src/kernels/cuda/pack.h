#pragma once

#include <cmath>
#include <type_traits>

#ifdef __CUDACC__
#define REVERIE_HOST_DEVICE __host__ __device__
#else
#define REVERIE_HOST_DEVICE
#endif

/// A lane that loads one number at a time leaves most of a GPU's bandwidth idle, so lanes load
/// *packs* of eight where they can. A kernel's body is written once for both cases. Its column is
/// an `int` or eight adjacent `Columns`, and its value is a `float` or a `Pack` to match.
namespace reverie::kernels::cuda {

constexpr int kPack = 8;

/// The kPack columns that start at `first`, in matrices that all hold `Number`s.
template <class Number>
struct Columns {
  REVERIE_HOST_DEVICE Columns operator+(int offset) const { return {first + offset}; }

  int first;
};

template <class Column>
constexpr int kCountOf = kPack;
template <>
inline constexpr int kCountOf<int> = 1;

REVERIE_HOST_DEVICE inline int first_of(int column) { return column; }
template <class Number>
REVERIE_HOST_DEVICE int first_of(Columns<Number> columns) {
  return columns.first;
}

struct Pack {
  Pack() = default;
  REVERIE_HOST_DEVICE Pack(float all) {  // NOLINT(google-explicit-constructor)
    for (float& value : values) value = all;
  }

  float values[kPack];  // NOLINT(modernize-avoid-c-arrays): nvcc has no std::array.
};

template <class Column>
using ValueOf = std::conditional_t<std::is_same_v<Column, int>, float, Pack>;

/// Applies `f` to the values in each column.
template <class F, class... Floats>
REVERIE_HOST_DEVICE float each(const F& f, float x, Floats... more) {
  return f(x, more...);
}
template <class F, class... Packs>
REVERIE_HOST_DEVICE Pack each(const F& f, const Pack& x, const Packs&... more) {
  Pack y;
  for (int i = 0; i < kPack; ++i) y.values[i] = f(x.values[i], more.values[i]...);
  return y;
}

/// Applies `f` to the index of each column.
template <class F>
REVERIE_HOST_DEVICE float tabulate(int column, const F& f) {
  return f(column);
}
template <class Number, class F>
REVERIE_HOST_DEVICE Pack tabulate(Columns<Number> columns, const F& f) {
  Pack y;
  for (int i = 0; i < kPack; ++i) y.values[i] = f(columns.first + i);
  return y;
}

REVERIE_HOST_DEVICE inline float total(float x) { return x; }
REVERIE_HOST_DEVICE inline float total(const Pack& x) {
  float sum = 0;
  for (const float value : x.values) sum += value;
  return sum;
}

REVERIE_HOST_DEVICE inline Pack operator+(const Pack& x, const Pack& y) {
  return each([](float a, float b) { return a + b; }, x, y);
}
REVERIE_HOST_DEVICE inline Pack operator-(const Pack& x, const Pack& y) {
  return each([](float a, float b) { return a - b; }, x, y);
}
REVERIE_HOST_DEVICE inline Pack operator*(const Pack& x, const Pack& y) {
  return each([](float a, float b) { return a * b; }, x, y);
}

template <class Value>
REVERIE_HOST_DEVICE Value sigmoid(const Value& x) {
#ifdef __CUDA_ARCH__
  return each([](float a) { return __fdividef(1, 1 + __expf(-a)); }, x);
#else
  return each([](float a) { return 1 / (1 + expf(-a)); }, x);
#endif
}

template <class Value>
REVERIE_HOST_DEVICE Value tanh(const Value& x) {
  return each([](float a) { return tanhf(a); }, x);
}

}  // namespace reverie::kernels::cuda
