#include "base/random.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

namespace reverie {
namespace {

double mean_of(const Array& array, const auto& statistic) {
  const auto values = array.values<float>();
  double sum = 0;
  for (size_t i = 1; i < values.size(); ++i) sum += statistic(values[i], values[i - 1]);
  return sum / static_cast<double>(values.size() - 1);
}

TEST(Noise, DoesNotDependOnHowManyRowsOrStepsAreDrawn) {
  const Array few = uniform_noise(7, 2, 3, 5);
  const Array many = uniform_noise(7, 4, 8, 5);
  for (size_t i = 0; i < few.values<float>().size(); ++i) {
    EXPECT_EQ(few.values<float>()[i], many.values<float>()[i / 15 * 40 + i % 15]);
  }
  EXPECT_NE(few, uniform_noise(8, 2, 3, 5));
}

// 200,000 values; each bound is about five standard errors.
TEST(Noise, HasTheMomentsOfItsDistribution) {
  const Array uniform = uniform_noise(0, 500, 200, 2);
  EXPECT_NEAR(mean_of(uniform, [](double x, double) { return x; }), 1.0 / 2, 0.003);
  EXPECT_NEAR(mean_of(uniform, [](double x, double) { return x * x; }), 1.0 / 3, 0.003);
  EXPECT_NEAR(mean_of(uniform, [](double x, double y) { return x * y; }), 1.0 / 4, 0.003);
  const Array normal = normal_noise(0, 500, 200, 2);
  EXPECT_NEAR(mean_of(normal, [](double x, double) { return x; }), 0, 0.011);
  EXPECT_NEAR(mean_of(normal, [](double x, double) { return x * x; }), 1, 0.016);
  EXPECT_NEAR(mean_of(normal, [](double x, double) { return std::pow(x, 4); }), 3, 0.11);
  EXPECT_NEAR(mean_of(normal, [](double x, double y) { return x * y; }), 0, 0.011);
}

TEST(Noise, PinkNoiseIsStandardAndFadesWithTheLogarithmOfTheLag) {
  constexpr int64_t kSteps = 256;
  std::vector<Array> steps;
  steps.reserve(kSteps);
  for (int64_t t = 0; t < kSteps; ++t) steps.push_back(pink_noise(3, t, 500, 2));
  const auto correlation = [&](int64_t lag) {
    double sum = 0;
    for (int64_t t = 0; t < kSteps / 2; ++t) {
      const auto later = steps[t + lag].values<float>();
      for (size_t i = 0; const float value : steps[t].values<float>()) sum += value * later[i++];
    }
    return sum / (1000.0 * kSteps / 2);
  };
  // Of six terms, one that is held for p steps is shared with a chance of 1 - lag / p.
  EXPECT_NEAR(correlation(0), 1, 0.03);
  EXPECT_NEAR(correlation(1), (5 - 31.0 / 32) / 6, 0.03);
  EXPECT_NEAR(correlation(8), (2 - 3.0 / 4) / 6, 0.03);
  EXPECT_NEAR(correlation(32), 0, 0.03);
}

TEST(Noise, ANormalNumberBecomesItsQuantile) {
  EXPECT_NEAR(normal_to_uniform(-1.959964F), 0.025, 1e-6);
  EXPECT_EQ(normal_to_uniform(0), 0.5);
  EXPECT_LT(normal_to_uniform(9), 1);
}

TEST(Derive, GivesEachSeedPurposeAndIndexItsOwnStream) {
  std::set<uint64_t> seeds;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    for (const Purpose purpose :
         {Purpose::kEnvironments, Purpose::kValidation, Purpose::kEvaluation}) {
      for (uint64_t i = 0; i < 50; ++i) seeds.insert(derive(derive(seed, purpose), i));
    }
  }
  EXPECT_EQ(seeds.size(), 50 * 3 * 50);
}

}  // namespace
}  // namespace reverie
