// An update must be capturable as a device graph: it reads no value back, and what it runs does
// not depend on the data.
#include "agents/dreamer/testing.h"
#include "nn/operators.h"

namespace reverie::testing {
namespace {

bool reads_back(const std::string& call) {
  const std::string name = call.substr(0, call.find(' '));
  return name == "aten::item" || name == "aten::_local_scalar_dense" || name == "aten::nonzero" ||
         name == "aten::is_nonzero" || name == "aten::equal" || name == "aten::masked_select";
}

TEST(HostReads, AreNoticed) {
  EXPECT_TRUE(std::ranges::any_of(operators_of([] { number(at::zeros({})); }), reads_back));
}

class RecipesHostReads : public ::testing::TestWithParam<int64_t> {};

TEST_P(RecipesHostReads, NoneInAPlainUpdate) {
  Config config = tiny_config(GetParam());
  config.kernels = "plain";
  for (const auto& [observation, action] :
       {std::pair("3", "box:2"), {"discrete:5", "discrete:3"}, {"16x20x3", "discrete:3"}}) {
    SCOPED_TRACE(observation);
    Spaces spaces = parse_spaces(observation, action);
    if (spaces.observation.at(kObservation).is_image()) {  // With everything else beside it.
      spaces.observation["mask"] = {.dtype = DType::kBool, .shape = {3}};
      config.use_curiosity = true;
      spaces.action["torque"] = Field::bounded({-1}, {1});
    }
    const auto agent = random_agent(spaces, config);
    const Batch usual = random_batch(spaces, config, 0);
    Batch odd = random_batch(spaces, config, 1);
    odd.terminal.values<bool>()[4] = odd.first.values<bool>()[7] = true;
    odd.reward.values<float>()[2] = NAN;  // Makes the world model skip its step.

    agent->update(usual, 0);
    const auto first = operators_of([&] { agent->update(usual, 1); });
    const auto second = operators_of([&] { agent->update(odd, 2); });
    EXPECT_EQ(agent->metrics().at("WORLD_MODEL_skipped_steps"), 1);
    EXPECT_TRUE(
        std::ranges::any_of(first, [](auto& call) { return call.starts_with("MmBackward"); }));
    const auto read = std::ranges::find_if(first, reads_back);
    EXPECT_TRUE(read == first.end()) << *(read - 3) << ", " << *(read - 2) << ", " << *(read - 1);
    EXPECT_TRUE(first == second);
  }
}

INSTANTIATE_TEST_SUITE_P(Both, RecipesHostReads, ::testing::Values(2023, 2025));

}  // namespace
}  // namespace reverie::testing
