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
