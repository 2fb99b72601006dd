#include "train/log_writer.h"

#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/safetensors.h"
#include "report/image_files.h"

namespace reverie {
namespace {

constexpr int64_t kIterationsBetweenPictures = 100;

/// Returns the mean squared error over the steps that both the dream and the batch cover.
/// `wanted(slot)` is the batch's value.
double squared_error(const Array& dreamed, const Batch& batch, const auto& wanted) {
  const int64_t count = std::min(dreamed.rows(), batch.steps) * batch.rows;
  return with_values(dreamed, [&](auto values) {
    double sum = 0;
    for (int64_t i = 0; i < count; ++i)
      sum += std::pow(static_cast<double>(values[i]) - wanted(i), 2);
    return sum / static_cast<double>(count);
  });
}

/// Returns the id of the run that wrote the file, or "".
std::string writer_of(const Path& file) try {
  Metadata metadata;
  read_safetensors(file, metadata);
  return metadata["run_id"];
} catch (const InputError&) {
  return "";
}

}  // namespace

LogWriter::LogWriter(const RunFolder& folder, const Plan& plan, const Counters& start)
    : folder_(folder),
      plan_(plan),
      metrics_(folder.pinned() / kMetricsFile),
      events_(folder.pinned(), start.steps(plan.config) + 1),
      pictured_period_(start.iterations / kIterationsBetweenPictures) {
  metrics_.rewind(start.env_steps, start.updates);
}

void LogWriter::log(const Counters& counters, Scalars row, const Agent& agent) {
  const int64_t step = counters.steps(plan_.config);
  row.merge(std::exchange(errors_, {}));
  folder_.check_is_there();
  metrics_.write(plan_.config.step_name(), row);
  events_.scalars(step, row);
  if (!plan_.config.report_item_stats) return;
  const Arrays details = agent.details();
  for (const auto& [name, values] : details) events_.histogram(step, name, values);
  if (!details.empty()) store("item_stats", details);
}

bool LogWriter::wants_pictures(const Counters& counters) const {
  return counters.iterations / kIterationsBetweenPictures > pictured_period_;
}

void LogWriter::add_pictures(const Counters& counters, const Agent& agent, const Batch& batch) {
  const Config& config = plan_.config;
  const int64_t step = counters.steps(config);
  pictured_period_ = counters.iterations / kIterationsBetweenPictures;
  if (config.report_images) {
    const Arrays seen = agent.reconstruct(batch);
    const Comparison comparison =
        compare(plan_.spaces, batch, seen, {.first = 0, .count = batch.steps});
    show(step, "reconstruction", comparison);
    store("reconstruction", comparison.model);
  }
  if (config.report_dreams) {
    const int64_t horizon = config.dreams() ? config.horizon : batch.steps - 1;
    const Arrays dream =
        agent.dream(batch, {.burn_in = 1, .horizon = horizon, .seed = static_cast<uint64_t>(step)});
    show(step, "dream",
         compare(plan_.spaces, batch, dream,
                 {.first = 0, .count = std::min(batch.steps, horizon + 1)}));
    store("dream", dream);
    const auto reward = [&](int64_t i) { return batch.reward.values<float>()[i]; };
    const auto goes_on = [&](int64_t i) { return batch.terminal.values<bool>()[i] ? 0 : 1; };
    errors_ = {
        {"DREAM_rewards_mse", squared_error(dream.at(dream_key("rewards")), batch, reward)},
        {"DREAM_continues_mse", squared_error(dream.at(dream_key("continues")), batch, goes_on)}};
  }
}

void LogWriter::show(int64_t step, const std::string& tag, const Comparison& comparison) {
  if (!comparison.has_images()) return;
  const Array sheet = comparison.sheet();
  events_.image(step, tag + "/image", sheet.shape(), encode_png(sheet));
  const std::vector<Array> frames = comparison.frames();
  events_.image(step, tag + "/video", frames[0].shape(), encode_gif(frames));
}

void LogWriter::store(const std::string& name, const Arrays& arrays) const {
  const Path reports = folder_.pinned() / "reports";
  create_directories(reports);
  Path file = reports / (name + ".safetensors");
  for (int n = 2; is_taken(file) && writer_of(file) != folder_.run_id(); ++n)
    file = reports / fmt::format("{}-{}.safetensors", name, n);
  write_file(file, encode_safetensors(arrays, {{"run_id", folder_.run_id()}}));
}

}  // namespace reverie
