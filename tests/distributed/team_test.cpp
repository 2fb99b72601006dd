// Runs under mpiexec, with two ranks.
#include "agents.h"
#include "base/errors.h"
#include "base/rows.h"
#include "distributed/launch.h"

namespace reverie::testing {
namespace {

LearnerGroup group;

Batch own_half(const Batch& whole, const Spaces& spaces) {
  const Slice rows = group.share(whole.rows);
  Shape slots;
  for (int64_t slot = 0; slot < whole.steps * whole.rows; ++slot) {
    if (rows.holds(slot % whole.rows)) slots.push_back(slot);
  }
  Batch half(spaces, whole.steps, rows.count);
  for (auto& [key, array] : half.observation) array = take_rows(whole.observation.at(key), slots);
  for (auto& [key, array] : half.action) array = take_rows(whole.action.at(key), slots);
  half.reward = half.returns = take_rows(whole.reward, slots);
  half.final_observation = half.observation;
  half.final_discount = take_rows(whole.final_discount, slots);
  half.final_distance = take_rows(whole.final_distance, slots);
  if (whole.imitation.size() > 0) half.imitation = take_rows(whole.imitation, slots);
  for (const auto& [key, array] : whole.chunk) {
    Shape own;
    for (int64_t slot = 0; slot < array.rows(); ++slot) {
      if (rows.holds(slot % whole.rows)) own.push_back(slot);
    }
    half.chunk[key] = take_rows(array, own);
  }
  if (whole.previous_action.empty()) return half;
  slots.resize(rows.count);
  half.previous_state = take_rows(whole.previous_state, slots);
  for (const auto& [key, array] : whole.previous_action)
    half.previous_action[key] = take_rows(array, slots);
  return half;
}

class TwoLearners : public ::testing::TestWithParam<Kind> {};

TEST_P(TwoLearners, MakeTheUpdateThatOneMakesOfTheWholeBatch) {
  const Kind& kind = GetParam();
  const auto alone = kind.agent(kind.config(), nn::cpu_device());
  const auto shared = kind.agent(kind.config(), nn::cpu_device(group));
  alone->update(kind.batch(0), 0);
  shared->update(own_half(kind.batch(0), kind.spaces()), 0);
  expect_close(shared->optimizer_state(), alone->optimizer_state(), 1e-5, kind.gradient_state());
  expect_close(shared->weights(), alone->weights(), 1e-5);
  expect_close(group.average(shared->metrics()), alone->metrics(), 1e-5);
}

TEST_P(TwoLearners, KeepTheSameWeightsEvenWhenOnlyOneMeetsANan) {
  const Kind& kind = GetParam();
  const auto agent = kind.agent(kind.config(), nn::cpu_device(group));
  const Arrays before = agent->weights();
  for (int64_t i = 0; i < 200; ++i) {
    Batch batch = own_half(kind.batch(i), kind.spaces());
    if (i == 50 && group.rank() == 1) batch.observation.rbegin()->second.values<float>()[0] = NAN;
    agent->update(batch, i);
    EXPECT_EQ(agent->skipped_in_a_row(), i == 50 ? 1 : 0) << i;
  }
  const std::vector<Arrays> weights = group.gather(agent->weights());
  EXPECT_TRUE(weights.at(0) == weights.at(1));
  EXPECT_FALSE(weights.at(0) == before);
}

INSTANTIATE_TEST_SUITE_P(Agents, TwoLearners, every_kind(), ::testing::PrintToStringParamName());

TEST(LearnerGroup, AnErrorOnOneLearnerIsThrownOnAll) {
  const auto fail = [](const auto& error) {
    group.on_all([&] {
      if (group.rank() == 1) throw std::remove_cvref_t<decltype(error)>(error);
    });
  };
  EXPECT_THROW(fail(InputError("wrong")), InputError);
  EXPECT_THROW(fail(Unreadable("later")), Unreadable);
  EXPECT_THROW(fail(Cancelled()), Cancelled);
  EXPECT_THROW(fail(std::system_error(ENOSPC, std::generic_category())), SharedFailure);
}

}  // namespace
}  // namespace reverie::testing

int main(int argc, char** argv) try {
  ::testing::InitGoogleTest(&argc, argv);
  reverie::nn::set_threads(1);
  reverie::testing::group = reverie::LearnerGroup(reverie::start_mpi());
  const int status = RUN_ALL_TESTS();
  reverie::testing::group = {};
  return status;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
