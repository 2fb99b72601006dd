#include "base/random.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace reverie {
namespace {

constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

/// SplitMix64's output function.
uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Returns the first four 64-bit words of NumPy's SeedSequence(seed).
std::array<uint64_t, 4> seed_words(uint64_t seed) {
  const auto hasher = [](uint32_t factor, uint32_t growth) {
    return [=](uint32_t value) mutable {
      value ^= factor;
      factor *= growth;
      value *= factor;
      return value ^ (value >> 16);
    };
  };
  auto absorb = hasher(0x43b0d7e5, 0x931e8875);
  std::array pool = {absorb(static_cast<uint32_t>(seed)), absorb(seed >> 32), absorb(0), absorb(0)};
  for (const uint32_t& source : pool) {
    for (uint32_t& target : pool) {
      if (&source == &target) continue;
      target = 0xca01f9dd * target - 0x4973f715 * absorb(source);
      target ^= target >> 16;
    }
  }
  auto emit = hasher(0x8b51f9dd, 0x58f38ded);
  std::array<uint64_t, 4> words{};
  for (size_t i = 0; i < 8; ++i) words[i / 2] |= uint64_t{emit(pool[i % 4])} << (32 * (i % 2));
  return words;
}

__uint128_t join(uint64_t high, uint64_t low) { return (__uint128_t{high} << 64) | low; }

/// Converts the low 24 bits to a float in [0, 1).
float fraction(uint64_t bits) {
  return static_cast<float>(static_cast<int32_t>(bits & 0xffffff)) * 0x1p-24F;
}

Array noise(uint64_t seed, int64_t steps, Slice rows, int64_t width, const auto& from_bits) {
  Array array(DType::kFloat32, {steps, rows.count, width});
  float* value = array.values<float>().data();
  for (int64_t step = 0; step < steps; ++step) {
    for (int64_t row = rows.first; rows.holds(row); ++row) {
      uint64_t counter = derive(derive(seed, row), step);
      for (int64_t i = 0; i < width; ++i) *value++ = from_bits(scramble(counter += kGoldenRatio));
    }
  }
  return array;
}

}  // namespace

uint64_t derive(uint64_t seed, uint64_t index) {
  return scramble(scramble(seed + kGoldenRatio) + (index + 1) * kGoldenRatio);
}

uint64_t derive(uint64_t seed, Purpose purpose) {
  return derive(seed, ~static_cast<uint64_t>(purpose));
}

int64_t permuted(int64_t index, int64_t count, uint64_t seed) {
  // A Feistel network permutes a range of 4^n numbers. Applying it again until the result is below
  // `count` (cycle walking) permutes the smaller range.
  const auto size = static_cast<uint64_t>(count);
  const uint64_t half = std::max<uint64_t>(2, (std::bit_width(size - 1) + 1) / 2);
  const uint64_t mask = (uint64_t{1} << half) - 1;
  auto value = static_cast<uint64_t>(index);
  do {
    for (uint64_t round = 1; round <= 6; ++round) {
      const uint64_t low = value & mask;
      value = low << half | ((value >> half ^ scramble(seed + round * kGoldenRatio + low)) & mask);
    }
  } while (value >= size);
  return static_cast<int64_t>(value);
}

Rng::Rng(uint64_t seed) {
  const auto words = seed_words(seed);
  increment_ = (join(words[2], words[3]) << 1) | 1;
  state_ = increment_ + join(words[0], words[1]);
  next();
}

uint64_t Rng::next() {
  state_ = state_ * join(0x2360ed051fc65da4, 0x4385df649fccf645) + increment_;
  return std::rotr(static_cast<uint64_t>((state_ >> 64) ^ state_), static_cast<int>(state_ >> 122));
}

double Rng::uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }

int64_t Rng::below(int64_t count) {
  return static_cast<int64_t>(__uint128_t{next()} * count >> 64);
}

Array uniform_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t width) {
  return uniform_rows(seed, steps, {.count = rows}, width);
}

Array normal_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t width) {
  return normal_rows(seed, steps, {.count = rows}, width);
}

Array uniform_rows(uint64_t seed, int64_t steps, Slice rows, int64_t width) {
  return noise(seed, steps, rows, width, [](uint64_t bits) { return fraction(bits); });
}

Array normal_rows(uint64_t seed, int64_t steps, Slice rows, int64_t width) {
  return noise(seed, steps, rows, width, [](uint64_t bits) {  // Box–Muller.
    return std::sqrt(-2 * std::log(1 - fraction(bits))) *
           std::cos(2 * std::numbers::pi_v<float> * fraction(bits >> 32));
  });
}

Array pink_noise(uint64_t seed, int64_t step, int64_t rows, int64_t width) {
  // Voss's method: a sum of terms that are each held twice as long as the one before.
  constexpr int64_t kOctaves = 6;
  Array sum(DType::kFloat32, {rows, width});
  const std::span<float> sums = sum.values<float>();
  for (int64_t octave = 0; octave < kOctaves; ++octave) {
    const int64_t period = int64_t{1} << octave;
    const Array term =
        normal_noise(derive(derive(seed, octave), (step + period / 2) / period), 1, rows, width);
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] += term.values<float>()[i] / std::sqrt(static_cast<float>(kOctaves));
  }
  return sum;
}

float normal_to_uniform(float normal) {
  return std::min(std::erfc(-normal / std::numbers::sqrt2_v<float>) / 2,
                  std::nextafter(1.0F, 0.0F));
}

}  // namespace reverie
