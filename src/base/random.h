#pragma once

#include <cstdint>

#include "base/array.h"
#include "base/slice.h"

namespace reverie {

/// What a run draws random numbers for. Each purpose has its own stream, so drawing from one never
/// affects another. Changing the values would stop stored configs from reproducing their runs.
enum class Purpose : uint8_t {
  kWeights,
  kEnvironments,
  kRandomActions,
  kReplay,
  kUpdates,
  kActing,
  kValidation,  // Evaluation during training, which picks the best checkpoint.
  kEvaluation,
  kPosterior,
  kPrior,
  kActions,
  kHeldOut,
  kRecording,
  kLearners,
};

/// Returns a child seed that is independent of the other children of `seed`.
uint64_t derive(uint64_t seed, uint64_t index);
uint64_t derive(uint64_t seed, Purpose purpose);

/// Returns where a random permutation of [0, count) puts `index`, without storing the permutation.
int64_t permuted(int64_t index, int64_t count, uint64_t seed);

/// PCG64, seeded as NumPy's default_rng seeds it. So a built-in environment gives the episodes
/// that Gymnasium's gives for the same seed.
class Rng {
 public:
  explicit Rng(uint64_t seed = 0);

  uint64_t next();
  /// Returns a number in [0, 1).
  double uniform();
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// Returns an integer in [0, count).
  int64_t below(int64_t count);

 private:
  __uint128_t state_ = 0;
  __uint128_t increment_ = 0;
};

/// Both return counter-based noise of shape [steps, rows, width]. A value depends only on the seed
/// and its row, step and column, so it is the same however the rows are split among learners.
Array uniform_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t width);
Array normal_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t width);
/// Both return only the given rows of the same noise.
Array uniform_rows(uint64_t seed, int64_t steps, Slice rows, int64_t width);
Array normal_rows(uint64_t seed, int64_t steps, Slice rows, int64_t width);

/// Returns one step of normal noise, [rows, width], that is correlated over tens of steps. Its
/// spectrum is about 1/f, which explores well (Eberhard et al., 2023).
Array pink_noise(uint64_t seed, int64_t step, int64_t rows, int64_t width);
/// Maps a standard normal number to a uniform one in [0, 1).
float normal_to_uniform(float normal);

}  // namespace reverie
