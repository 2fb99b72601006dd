// All that a new format needs: a reader, and its row.
#include <gtest/gtest.h>

#include "base/errors.h"
#include "config/config_io.h"
#include "data/formats/formats.h"
#include "report/metrics_log.h"
#include "toy_algorithm.h"
#include "train/run.h"

namespace reverie::testing {
namespace {

/// Each digit is an episode of that many steps.
void read_toy(const Path& file, const data::ReadContext& reading) {
  reading.submit([digits = read_file(file, 100)] {
    data::Block block{.source = {.format = "toy"}};
    for (const char digit : digits) {
      const int64_t steps = digit - '0';
      block.fragments.push_back(
          {.observation = {{kObservation, Array(DType::kFloat32, {steps + 1, 2})}},
           .action = {{kAction, Array(DType::kFloat32, {steps, 1})}},
           .rewards = std::vector<double>(steps),
           .terminated = true});
    }
    return block;
  });
}

TEST(Seams, AToyAlgorithmTrainsAndResumesOnAToyFormat) {
  add_toy_algorithm();
  data::formats().push_back(
      {.holds = [](const Path& path) { return path.extension() == ".toy"; }, .read = read_toy});
  const Path top = unfinished_name(std::filesystem::temp_directory_path());
  create_directories(top / "data");
  write_file(top / "data/a.toy", "333");

  const auto config = [&](const std::string& more) {
    return load_config(
        {.assignments = {"algorithm=toy", "stop.iterations=2", more}, .data = {top / "data"}});
  };
  EXPECT_THROW(config("lr=0.1"), InputError);
  // One of the episodes is held out, so an epoch has two batches.
  EXPECT_EQ(TrainingRun(config("seed=1"), {.out = top / "run"}).finish().counters.updates, 4);
  const Resumption resumption(top / "run", {"stop.updates=5"}, /*is_vouched_for=*/false);
  EXPECT_EQ(TrainingRun(resumption, {}).finish().counters.held_out_loss, ToyAgent::loss_after(5));
  const std::vector<Scalars> rows = read_metrics(top / "run/metrics.jsonl");
  EXPECT_EQ(rows.size(), 5);
  EXPECT_EQ(rows.back().at("toy_rows"), 3);
  remove_all(top);
}

}  // namespace
}  // namespace reverie::testing
