// A small model's update on a GPU takes as long as its launches do, at about 2 µs each.
#include "agents/dreamer/testing.h"
#include "nn/pretend_gpu.h"

namespace reverie::testing {
namespace {

struct Workload {
  std::string name;
  int64_t recipe;
  std::string size;
  std::string observation;
  std::string action;
  int64_t most_launches;
};

std::ostream& operator<<(std::ostream& out, const Workload& workload) {
  return out << workload.name;
}

class Launches : public ::testing::TestWithParam<Workload> {};

TEST_P(Launches, OfAnUpdateStayUnderTheirCeiling) {
  // libtorch takes only one kind of accelerator at a time.
  if (has_real_gpu()) GTEST_SKIP() << "on a real GPU, `reverie bench` gives the graph's nodes";
  const Workload& workload = GetParam();
  const Spaces spaces = parse_spaces(workload.observation, workload.action);
  Config config = Config{.recipe = workload.recipe}.defaults();
  ASSERT_EQ(std::tuple(config.batch_size, config.batch_length, config.horizon),
            std::tuple(16, 64, 15));
  config.batch_size = 2;  // The rows add time, and no launches.
  config.model_size = workload.size;
  config.kernels = "cuda";
  for (const char* precision : {"float32", "bfloat16"}) {
    config.precision = precision;
    const auto agent = dreamer::make_agent(spaces, config, pretend_gpu());
    const Batch batch = random_batch(spaces, config, 0);
    const int64_t before = pretend_launches();
    agent->update(batch, 0);
    const int64_t launches = pretend_launches() - before;
    std::cout << workload << " in " << precision << ": " << launches << " launches\n";
    EXPECT_LE(launches, workload.most_launches) << precision;
    EXPECT_GT(launches, 10 * config.batch_length);  // They are being counted.
    EXPECT_EQ(agent->skipped_in_a_row(), 0);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Gpu, Launches,
    ::testing::Values(Workload{"recipe_2025_at_1m", 2025, "1m", "24", "box:6", 4000},
                      Workload{"discrete_at_XS", 2023, "XS", "4", "discrete:2", 3000},
                      Workload{"continuous_at_XS", 2023, "XS", "3", "box:1", 3000}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace reverie::testing
