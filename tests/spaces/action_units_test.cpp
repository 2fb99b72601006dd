#include "spaces/action_units.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace reverie {
namespace {

const Space kBounded = {{kAction, Field::bounded({0, -4, 1}, {10, 4, 2})}};

TEST(ActionUnits, ClipAndStretchOnlyWhenNormalized) {
  const Arrays action = {{kAction, Array::floats({0.5, -3, 1})}};
  EXPECT_EQ(ActionUnits{kBounded}.to_env(action).at(kAction), Array::floats({7.5, -4, 2}));
  EXPECT_EQ((ActionUnits{kBounded, false}.to_env(action)), action);
}

TEST(ActionUnits, RandomActionsSpanTheAgentsRange) {
  Rng rng(0);
  for (const auto& [normalized, low, high] : {std::tuple(true, -1.0, 1.0), {false, -4.0, 10.0}}) {
    const Arrays actions = ActionUnits{kBounded, normalized}.random(allocate(kBounded, 2000), rng);
    const auto [least, most] = std::ranges::minmax(actions.at(kAction).values<float>());
    EXPECT_NEAR(least, low + 0.05, 0.05);
    EXPECT_NEAR(most, high - 0.05, 0.05);
  }
}

}  // namespace
}  // namespace reverie
