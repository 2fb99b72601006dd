#include "train/run.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "config/config_io.h"
#include "train/summary.h"

namespace reverie {
namespace {

void tell(const TrainOptions& options, const std::function<std::string()>& text) {
  if (options.messages != nullptr) std::fputs(text().c_str(), options.messages);
}

/// Throws InputError if the learners disagree about the run. That can happen if they were started
/// by hand, or on hosts that differ.
void check_agreement(const Setup& setup) {
  const Plan& plan = setup.plan;
  Json own = config_to_json(plan.config);
  own["the spaces"] = plan.spaces;
  own["whether there is a GPU"] = plan.gpu.has_value();
  own["the data"] = or_null(plan.found.data);
  const std::vector<uint8_t> bytes = Json::to_cbor(own);
  const Json leaders = Json::from_cbor(plan.group.from_main({bytes.begin(), bytes.end()}));
  plan.group.on_all([&] {
    for (const auto& [name, value] : own.items()) {
      if (value == leaders.at(name)) continue;
      throw InputError("the learners differ in {}; for separate runs, give each num_learners=1",
                       name);
    }
  });
}

std::unique_ptr<Setup> set_up(const Config& config, const Path& scratch,
                              const TrainOptions& options) {
  if (config.learners() != options.group.size()) {
    throw InputError("num_learners is {}, but {} were started", config.learners(),
                     options.group.size());
  }
  std::unique_ptr<Setup> setup;
  options.group.on_all([&] {
    setup = std::make_unique<Setup>(config, options.group, scratch, options.interrupted);
    setup->plan.check_memory();
    setup->plan.check_storable();
  });
  if (options.group.size() > 1) check_agreement(*setup);
  return setup;
}

/// Runs `work`, and replaces /proc/self/fd paths in its file errors with real paths. This is only
/// possible while the folder is open.
void naming_files(const std::function<void()>& work) try {
  work();
} catch (const std::system_error& error) {
  throw std::runtime_error(with_real_paths(error.what()));
}

}  // namespace

TrainingRun::TrainingRun(const Config& config, TrainOptions options)
    : options_(std::move(options)),
      setup_(set_up(config, options_.out.value_or("runs"), options_)) {
  const LearnerGroup& group = options_.group;
  plan().check_learnable();
  std::optional<Arrays> weights;
  group.on_all([&] { weights = initial_weights(plan(), options_.messages); });
  group.on_main([&] { folder_ = RunFolder::create(options_.out, plan().task()); });
  naming_files([&] {
    join();
    start_afresh(weights);
    tell(options_, [&] { return startup_summary(*setup_, run()); });
    start_loop();
  });
}

TrainingRun::TrainingRun(const Resumption& resumption, TrainOptions options)
    : options_(std::move(options)) {
  const LearnerGroup& group = options_.group;
  group.on_main([&] { folder_ = RunFolder::reopen(resumption.run); });
  naming_files([&] {
    join();
    setup_ = set_up(resumption.config, pinned(), options_);
    const Path resumed = restore(resumption);
    group.on_main([&] {
      folder_->describe(plan().task());  // NOLINT(bugprone-unchecked-optional-access)
      checkpoints_->go_on_from(resumed);
    });
    tell(options_, [&] {
      const std::string from = resumed.empty() ? "the start" : resumed.filename().string();
      std::vector<std::string> warnings = state_->warnings();
      if (const auto& python = resumption.run.config.python; python && !plan().config.python)
        warnings.push_back(fmt::format(
            "The run's Python interpreter is not used; give python={} to use it.", *python));
      return startup_summary(*setup_, run()) + summary_line("resumes", "from " + from) +
             warning_lines(warnings);
    });
    start_loop();
    // Save now if the checkpoint no longer matches the replay buffer or the task.
    if (!resumed.empty()) loop_->save_changes();
  });
}

void TrainingRun::join() {
  const LearnerGroup& group = options_.group;
  const Path path = group.from_main(folder_ ? folder_->path() : "");
  run_id_ = group.from_main(folder_ ? folder_->run_id() : "");
  const std::string recorded = group.from_main(folder_ ? recorded_id(pinned()) : "");
  group.on_all([&] {
    if (!folder_ && is_directory(path)) joined_ = std::make_unique<Folder>(path);
    if (!folder_ && (!joined_ || recorded_id(pinned()) != recorded))
      throw InputError("{} is not the main learner's run folder; all hosts must share one",
                       path.string());
    checkpoints_ = std::make_unique<CheckpointManager>(pinned(), run_id_);
  });
}

Path TrainingRun::run() const { return folder_ ? folder_->path() : joined_->path(); }

Path TrainingRun::pinned() const { return folder_ ? folder_->pinned() : joined_->pinned(); }

void TrainingRun::start_afresh(const std::optional<Arrays>& weights) {
  state_ = nullptr;
  state_ = std::make_unique<TrainingState>(*setup_, pinned(), options_.interrupted);
  if (weights) state_->agent->load_weights(*weights);
}

void TrainingRun::start_loop() {
  const std::optional<data::Dataset>& data = setup_->dataset;
  loop_ = std::make_unique<TrainingLoop>(*state_, data ? &data->held_out : nullptr,
                                         folder_ ? &*folder_ : nullptr, *checkpoints_, options_);
}

Path TrainingRun::restore(const Resumption& resumption) {
  const LearnerGroup& group = options_.group;
  if (!checkpoints_->resumes()) {
    if (resumption.run.record.has_saved) {
      throw InputError(
          "{} has no checkpoint to resume from; restore one, or start a new run (init_from "
          "can load weights into it)",
          run().string());
    }
    std::optional<Arrays> weights;  // The run was killed before its first checkpoint.
    group.on_all([&] { weights = initial_weights(plan(), options_.messages); });
    start_afresh(weights);
    return {};
  }
  Path resumed;
  const auto open = [&](const Manifest& manifest) {
    try {
      group.on_all([&] { resumption.check(manifest, plan()); });
    } catch (const InputError& refusal) {
      throw Unreadable("{}", refusal.what());  // Not damage, so try no older checkpoint.
    }
    const bool is_changed = task_change(manifest.task(), plan().task()).has_value();
    setup_->plan.found.changes = manifest.found.changes + (is_changed ? 1 : 0);
    start_afresh(std::nullopt);
    state_->restore(manifest);
    resumed = manifest.folder;
  };
  checkpoints_->open(CheckpointManager::Choice::kResumable, open, options_.messages);
  return resumed;
}

TrainResult TrainingRun::finish() {
  TrainingLoop::Stop stop = loop_->begin(plan().stop);
  while (!stop) stop = loop_->iterate();
  return {.run_dir = run(), .counters = state_->counters, .stopped_by = stop_name(*stop)};
}

}  // namespace reverie
