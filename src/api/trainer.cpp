#include "api/trainer.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <utility>

#include "api/call_lock.h"
#include "api/evaluate.h"
#include "api/export.h"
#include "api/hand_over.h"
#include "api/launch.h"
#include "base/installation.h"
#include "config/config_io.h"
#include "data/sources.h"
#include "distributed/launch.h"
#include "nn/runtime/compute.h"
#include "train/loaded_agent.h"
#include "train/run.h"
#include "train/setup.h"

namespace reverie {
namespace {

/// Returns the settings that the request changes in a resumed run, as key=value.
std::vector<std::string> changes_of(const TrainingRequest& request) {
  std::vector<std::string> changes = request.options.settings;
  if (request.env.name) changes.push_back(assignment("env", *request.env.name));
  return changes;
}

std::optional<Resumption> resumption_of(const TrainingRequest& request) {
  const RunOptions& options = request.options;
  if (!request.resumed) {
    if (options.same_task) throw InputError("same_task is only for a run that is resumed");
    return std::nullopt;
  }
  if (!options.presets.empty() || options.config_file || options.out) {
    throw InputError(
        "a resumed run keeps its own presets, config file and folder; give only settings");
  }
  return Resumption(*request.resumed, changes_of(request), options.same_task);
}

Config config_of(const TrainingRequest& request, const std::optional<Resumption>& resumption) {
  const RunOptions& options = request.options;
  Config config = resumption ? resumption->config
                             : load_config({.presets = options.presets,
                                            .file = options.config_file,
                                            .assignments = options.settings,
                                            .env = request.env.name});
  anchor_paths(config);
  data::anchor_paths(config.data);
  config.given_env = request.env.given;
  if (config.learners() > 1 && config.given_env && !config.given_env->pickle) {
    throw InputError(
        "num_learners is {}, but other processes cannot reach {}; name the environment, as in "
        "file.py:Class",
        config.learners(), config.env);
  }
  return config;
}

/// Keeps the run open from one iteration to the next. A stop, an error or `close` closes the run,
/// and the next iteration resumes it from the latest checkpoint.
class RunTrainer final : public TrainerImpl {
 public:
  RunTrainer(const TrainingRequest& request, const std::optional<Resumption>& resumption)
      : config_(config_of(request, resumption)),
        options_{.out = request.options.out,
                 .messages = request.options.verbose ? stderr : nullptr,
                 .interrupted =
                     [this, asked = request.options.interrupted] {
                       return closings_ > 0 || (asked && asked());
                     }},
        same_task_(request.options.same_task) {
    const nn::HostTorchGuard scope;
    if (config_.learners() > 1) {
      if (resumption) changes_ = changes_of(request);
      has_played_env_ = !resumption;
      prepare_for_learners(resumption);
      return;
    }
    training_ = resumption ? resume(resumption->run, same_task_)
                           : std::make_unique<TrainingRun>(config_, options_);
    set_run(training_->run());
    run_id_ = training_->run_id();
    config_ = training_->plan().config;
  }

  Scalars train() override {
    if (config_.is_real_time())
      throw InputError(
          "with control_rate, acting cannot pause between iterations; call fit(), which takes a "
          "callback");
    if (config_.learners() > 1) {
      throw InputError(
          "train() runs one iteration at a time, but num_learners={} train in other processes; "
          "call fit(), which takes a callback",
          config_.learners());
    }
    const nn::HostTorchGuard scope(config_.threads);
    return play_round(/*may_stop=*/false).metrics;
  }

  Scalars fit(const Trainer::Callback& callback) override {
    if (config_.learners() > 1) return fit_with_learners(callback);
    const nn::HostTorchGuard scope(config_.threads);
    for (const int64_t closed = closed_;;) {
      const auto [metrics, stopped] = play_round(/*may_stop=*/true);
      bool wants_stop = false;
      try {
        wants_stop = callback && callback(metrics);
      } catch (...) {
        stop("callback", /*evaluates=*/false);
        throw;
      }
      if (stopped) return metrics;
      if (!wants_stop && closed_ == closed) continue;
      return stop(wants_stop ? "callback" : "signal", /*evaluates=*/wants_stop).value_or(metrics);
    }
  }

  std::string stopped_by() const override {
    const std::scoped_lock lock(mutex_);
    return stopped_by_;
  }

  std::shared_ptr<const Checkpoint> latest() override { return open("latest"); }

  std::shared_ptr<const Checkpoint> player() override {
    return open(stopped_by().empty() ? "latest" : "best");
  }

  Path save(const std::optional<Path>& folder) override {
    const CallLock::Guard turn(calls_);
    const Manifest newest = save_changes();
    if (!folder) {
      CheckpointManager::keep(newest.folder);
      return newest.folder;
    }
    Path copy = (absolute(*folder) / "").lexically_normal().parent_path();
    newest.copy_to(copy);
    CheckpointManager::keep(copy);
    return copy;
  }

  std::vector<double> evaluate(int64_t episodes, uint64_t seed) override {
    if (episodes < 1) throw InputError("episodes: got {}; expected 1 or more", episodes);
    const auto saved = player();
    const nn::HostTorchGuard scope(config_.threads);
    return reverie::evaluate(*saved, {.env = {.given = config_.given_env},
                                      .episodes = episodes,
                                      .seed = seed,
                                      .cancelled = options_.interrupted})
        .returns();
  }

  void export_policy(const Path& file, std::optional<Mode> mode) override {
    check_policy_file("export_policy", file);
    deploy::write_policy(file, policy_spec_of(*player(), {}, mode));
  }

  void close() override {
    ++closings_;
    struct Done {
      std::atomic<int64_t>& closings;
      ~Done() { --closings; }
    } const done{closings_};
    const CallLock::Guard turn(calls_);
    const nn::HostTorchGuard scope;
    ++closed_;
    if (training_ && training_->has_its_folder()) end_training(/*evaluates=*/false);
    training_ = nullptr;
  }

  Path run_dir() const override {
    const std::scoped_lock lock(mutex_);
    return run_;
  }

  const Config& config() const override { return config_; }

 private:
  struct Round {
    Scalars metrics;
    bool stopped = false;
  };

  Round play_round(bool may_stop) {
    const CallLock::Guard turn(calls_);
    opened_.clear();
    Round round;
    with_training([&](TrainingRun& training) {
      TrainingLoop& loop = training.loop();
      TrainingLoop::Stop stop = loop.begin(may_stop ? training.plan().stop : StopConfig());
      if (!stop) stop = loop.iterate();
      round = {.metrics = loop.metrics(), .stopped = stop.has_value()};
      set_stopped_by(stop ? stop_name(*stop) : "");
    });
    if (round.stopped) training_ = nullptr;
    return round;
  }

  /// Ends training. Returns the last metrics if the run was still open.
  std::optional<Scalars> stop(const std::string& reason, bool evaluates) {
    const CallLock::Guard turn(calls_);
    set_stopped_by(reason);
    return training_ ? std::optional(end_training(evaluates)) : std::nullopt;
  }

  Scalars end_training(bool evaluates) {
    Scalars metrics;
    with_training([&](TrainingRun& training) {
      training.loop().finish(evaluates);
      metrics = training.loop().metrics();
    });
    training_ = nullptr;
    return metrics;
  }

  std::shared_ptr<const Checkpoint> open(const std::string& which) {
    const CallLock::Guard turn(calls_);
    const Path newest = save_changes().folder;
    if (newest != std::exchange(opened_at_, newest)) opened_.clear();
    if (opened_.contains(which)) return opened_[which];
    const nn::HostTorchGuard scope;
    const auto opened =
        std::make_shared<Checkpoint>(open_checkpoint(run_dir(), which, options_.messages));
    // Uses the trainer's settings, because a resumed run may not have saved a checkpoint with them
    // yet.
    const Config& stored = opened->plan.config;
    Config current = config_;
    current.num_learners = stored.num_learners;
    current.threads = stored.threads;
    opened->plan.config = current;
    return opened_[which] = opened;
  }

  /// Saves any unsaved progress, and returns the newest checkpoint.
  Manifest save_changes() {
    if (training_) {
      with_training([](TrainingRun& training) { training.loop().save_changes(); });
    } else {
      still_ours();
    }
    std::optional<Manifest> newest;
    const CheckpointManager checkpoints(run_dir(), recorded_id(run_dir()));
    if (checkpoints.resumes())
      checkpoints.open(
          CheckpointManager::Choice::kResumable, [&](const Manifest& m) { newest = m; }, nullptr);
    if (!newest) throw InputError("{} has no checkpoint yet; train first", run_dir().string());
    return *newest;
  }

  std::unique_ptr<TrainingRun> resume(const StoredRun& run, bool same_task) const {
    return std::make_unique<TrainingRun>(Resumption(run, config_, same_task), options_);
  }

  void with_training(const std::function<void(TrainingRun&)>& work) try {
    // A given environment counts as the same task: this trainer has used that function all along,
    // even if the function makes random choices.
    if (!training_) training_ = resume(still_ours(), same_task_ || config_.given_env);
    if (!training_->has_its_folder()) refuse_lost_folder();
    set_run(training_->run());
    work(*training_);
    set_run(training_->run());
  } catch (...) {
    training_ = nullptr;
    throw;
  }

  /// Returns the stored run. Throws InputError if it was deleted, replaced or given other settings,
  /// as can happen in a notebook while an earlier trainer still exists.
  StoredRun still_ours() const {
    const Path run = run_dir();
    if (!holds_run(run)) refuse_lost_folder();
    StoredRun stored(run);
    if (!run_id_.empty() && stored.record.origin.run_id != run_id_) refuse_lost_folder();
    if (config_.learners() > 1 || config_to_json(stored.config) == config_to_json(config_))
      return stored;
    throw InputError("{} now has other settings than this trainer; resume it, or load it",
                     run.string());
  }

  [[noreturn]] void refuse_lost_folder() const {
    throw InputError("this trainer's folder, {}, has been deleted or replaced", run_dir().string());
  }

  void set_run(Path run) {
    const std::scoped_lock lock(mutex_);
    run_ = std::move(run);
  }

  void set_stopped_by(std::string reason) {
    const std::scoped_lock lock(mutex_);
    stopped_by_ = std::move(reason);
  }

  /// Checks the config, and creates or reopens the folder that the learner processes will resume.
  /// An existing folder's settings change only after the learners have started.
  void prepare_for_learners(const std::optional<Resumption>& resumption) {
    mpi_module();
    if (config_.given_env) config_.given_env->pickle();  // Fails early if pickling is impossible.
    const Setup setup(config_, LearnerGroup::imagined(config_.learners()),
                      std::filesystem::temp_directory_path(), options_.interrupted);
    setup.plan.check_memory();
    setup.plan.check_storable();
    if (!resumption) setup.plan.check_learnable();
    config_ = for_observation(config_, setup.plan.spaces.observation);
    config_.num_envs = setup.plan.config.num_envs;
    const RunFolder folder =
        resumption
            ? RunFolder::reopen(resumption->run)
            : RunFolder::create(options_.out, {.config = config_, .found = setup.plan.found});
    set_run(folder.path());
    run_id_ = resumption ? resumption->run.record.origin.run_id : folder.run_id();
  }

  std::vector<std::string> learners_command() const {
    std::vector<std::string> command = {"REVERIE_PYTHON=" + default_python(),
                                        installed_file("bin/reverie"), "resume", run_dir()};
    command.insert(command.end(), changes_.begin(), changes_.end());
    if (!config_.env.empty()) command.push_back(assignment("env", config_.env));
    if (config_.python) command.push_back(assignment("python", *config_.python));
    if (same_task_ || (config_.given_env && has_played_env_)) command.emplace_back("--same-task");
    return command;
  }

  /// Trains in learner processes, and calls the callback with each new row of their metrics. If the
  /// callback stops training or throws, the learners save first.
  Scalars fit_with_learners(const Trainer::Callback& callback) {
    std::optional<CallLock::Guard> turn(calls_);
    opened_.clear();
    still_ours();
    std::vector<std::string> command = learners_command();
    std::optional<EnvHandOver> env;
    if (config_.given_env)
      command.insert(command.begin(), env.emplace(*config_.given_env).variable());

    MetricsFollower log(run_dir() / kMetricsFile);
    const int64_t closed = closed_;
    bool wants_stop = false;
    std::exception_ptr failure;
    const auto follow = [&](bool thorough) {
      if (!callback || wants_stop) return;
      turn.reset();  // The callback may use the trainer.
      try {
        for (const Scalars& row : log.new_rows(thorough)) wants_stop = wants_stop || callback(row);
      } catch (...) {
        failure = std::current_exception();
        wants_stop = true;
      }
      turn.emplace(calls_);
    };
    const auto signal = [&] {
      follow(/*thorough=*/false);
      return wants_stop || closed_ != closed || options_.interrupted() ? SIGINT : 0;
    };
    Result result = supervised(command, config_.learners(), signal, options_.messages == nullptr);
    if (wants_stop && result.error.empty()) result.json["stopped_by"] = "callback";
    follow(/*thorough=*/true);
    if (failure) std::rethrow_exception(failure);
    if (result.exit_status == kWrongInput) throw InputError("{}", result.error);
    if (!result.error.empty()) throw std::runtime_error(result.error);
    has_played_env_ = true;
    set_stopped_by(result.json.at("stopped_by"));
    Scalars metrics;
    for (const auto& [name, value] : result.json.items()) {
      if (value.is_number()) metrics[name] = value;
    }
    return metrics;
  }

  Config config_;
  TrainOptions options_;
  std::vector<std::string> changes_;  // Changed settings for the learners to resume with.
  bool same_task_;
  bool has_played_env_ = false;  // With several learners: the run has already used this function.
  std::string run_id_;
  CallLock calls_;
  std::atomic<int64_t> closings_ = 0;  // Calls of `close` in progress.
  std::atomic<int64_t> closed_ = 0;
  std::unique_ptr<TrainingRun> training_;
  std::map<std::string, std::shared_ptr<const Checkpoint>> opened_;
  Path opened_at_;  // The newest checkpoint when `opened_` was filled.
  // Guards the next two, which may be read during another thread's call.
  mutable std::mutex mutex_;
  Path run_;
  std::string stopped_by_;
};

}  // namespace

std::unique_ptr<TrainerImpl> open_training(const TrainingRequest& request) {
  return std::make_unique<RunTrainer>(request, resumption_of(request));
}

}  // namespace reverie
