#include "api/bench.h"

#include <algorithm>
#include <cmath>

#include "base/machine.h"
#include "base/rows.h"
#include "base/stopwatch.h"
#include "nn/runtime/capture.h"
#include "nn/runtime/compute.h"
#include "replay/sequence_sampler.h"

namespace reverie {
namespace {

constexpr int64_t kWarmUps = 3;  // One of them may be captured.
constexpr int64_t kStoredSteps = 1000;
constexpr int64_t kEpisodeSteps = 200;

Arrays random_value(const Space& space, Rng& rng) {
  Arrays value = get_row(allocate(space, 1), 0);
  for (auto& [key, array] : value) {
    const Field& field = space.at(key);
    if (field.is_discrete()) {
      array = Array::integer(rng.below(field.classes));
    } else if (field.dtype == DType::kUint8) {
      for (uint8_t& pixel : array.values<uint8_t>()) pixel = static_cast<uint8_t>(rng.next());
    } else {
      for (float& number : array.values<float>()) number = static_cast<float>(rng.uniform(-1, 1));
    }
  }
  return value;
}

Replay random_replay(const Spaces& spaces, Rng& rng) {
  Replay replay(spaces, 1, kStoredSteps);
  for (int64_t step = 0; step < kStoredSteps; ++step) {
    Steps one(spaces.observation, {0});
    if (step % kEpisodeSteps == 0) {
      one.put(0, {.observation = random_value(spaces.observation, rng)}, /*first=*/true);
      replay.add(one);
    }
    const Arrays action = random_value(spaces.action, rng);
    one.put(0, {.observation = random_value(spaces.observation, rng),
                .reward = rng.uniform(-1, 1),
                .terminated = (step + 1) % kEpisodeSteps == 0});
    replay.add(one, as_one_row(action));
  }
  return replay;
}

double median_seconds(int64_t count, const auto& work) {
  std::vector<double> times;
  for (int64_t i = -kWarmUps; i < count; ++i) {
    const Stopwatch clock;
    work();
    if (i >= 0) times.push_back(clock.seconds());
  }
  std::ranges::sort(times);
  return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

}  // namespace

Timing time_updates(const Plan& plan, int64_t updates) {
  const Config& config = plan.own;
  const auto agent = plan.make_agent();
  Rng rng(plan.group.own_seed(config.seed));
  const Replay replay = random_replay(plan.spaces, rng);
  std::optional<SequenceSampler> windows;
  if (config.replays_windows())
    windows.emplace(replay, config, std::filesystem::temp_directory_path());

  const BatchSpec spec = config.batch();
  double outside = INFINITY;  // The shortest time that an update spent outside its captured part.
  const double per_update = median_seconds(updates, [&] {
    const Stopwatch clock;
    Batch batch =
        windows ? windows->sample(spec.rows, rng) : replay.sample(spec.steps, spec.rows, rng);
    if (spec.draw == Draw::kLanes || !config.data.paths.empty())
      batch.imitation = Array::floats(std::vector(spec.slots(), 1.0));
    if (spec.chunk > 1) batch.chunk = join_rows(std::vector(spec.chunk, batch.action));
    if (spec.returns != Returns::kNone) {
      batch.returns = batch.final_discount = batch.reward;
      batch.final_observation = batch.observation;
      batch.final_distance = Array(DType::kInt64, {spec.slots()});
    }
    agent->update(batch, 0);
    if (windows) windows->refresh(agent->states());
    agent->skipped_in_a_row();
    outside = std::min(outside, clock.seconds() - nn::latest_repeat().seconds);
  });
  const auto [work, span] = nn::latest_repeat().tasks;

  const auto policy = agent->policy({.rows = config.num_envs, .mode = Mode::kExplore});
  const Batch seen = replay.sample(1, config.num_envs, rng);
  const double per_act =
      median_seconds(updates, [&] { policy->act(seen.observation, seen.first); });

  return {
      .seconds_per_update = per_update,
      .seconds_per_act = per_act,
      .peak_bytes = static_cast<double>(plan.group.sum(std::llround(peak_memory_bytes()))),
      .product_rate = nn::measure_product_rate(),
      .serial_share = work > 0 ? std::optional((outside + span) / (outside + work)) : std::nullopt,
      .gpu = plan.gpu ? std::optional(nn::gpu_usage(plan.gpu->index)) : std::nullopt};
}

}  // namespace reverie
