#include "library/training.h"

#include <atomic>
#include <csignal>
#include <mutex>

#include "cli/arguments.h"
#include "cli/learners.h"
#include "core/installation.h"
#include "data/sources.h"
#include "library/turns.h"
#include "nn/compute.h"
#include "run/export.h"
#include "run/inspect.h"
#include "run/session.h"
#include "run/setup.h"
#include "team/launch.h"

namespace reverie {
namespace {

/// What a resumed run is given, as key=value.
std::vector<std::string> changes_of(const TrainingRequest& request) {
  std::vector<std::string> changes = request.options.settings;
  if (request.env.name) changes.push_back("env=" + Json(*request.env.name).dump());
  return changes;
}

Config config_of(const TrainingRequest& request) {
  const RunOptions& options = request.options;
  Config config;
  if (request.resumed) {
    if (!options.presets.empty() || options.config_file || options.out) {
      throw InputError(
          "a run that is resumed has its own presets, file and folder; give only settings");
    }
    config = resumed_config(*request.resumed, changes_of(request));
  } else {
    config = load_config({.presets = options.presets,
                          .file = options.config_file,
                          .assignments = options.settings,
                          .env = request.env.name});
    anchor_paths(config);
    data::anchor_paths(config.data);
  }
  config.given_env = request.env.given;
  if (config.learners() > 1 && config.given_env) {
    throw InputError(
        "num_learners is {}, but other processes cannot reach {}; name the environment, as in "
        "file.py:Class",
        config.learners(), config.env);
  }
  return config;
}

/// The session is open only while rounds follow each other. Whatever ends them closes it, and the
/// next round resumes from the last checkpoint.
class RunTraining final : public Training {
 public:
  explicit RunTraining(const TrainingRequest& request)
      : config_(config_of(request)),
        options_{.out = request.options.out,
                 .messages = request.options.verbose ? stderr : nullptr,
                 .interrupted = [this, asked = request.options.interrupted] {
                   return closings_ > 0 || (asked && asked());
                 }} {
    const nn::GuestScope scope;
    if (config_.learners() > 1) {
      if (request.resumed) changes_ = changes_of(request);
      prepare_for_learners(request.resumed);
      return;
    }
    session_ = request.resumed ? std::make_unique<Session>(*request.resumed, config_, options_)
                               : std::make_unique<Session>(config_, options_);
    run_ = session_->run();
    config_ = session_->plan().config;
  }

  Scalars train() override {
    refuse_with_learners("train() goes one round at a time");
    const nn::GuestScope scope(config_.threads);
    return play_round(/*may_stop=*/false).metrics;
  }

  Scalars fit(const Trainer::Callback& callback) override {
    if (callback) refuse_with_learners("a callback runs between rounds");
    if (config_.learners() > 1) return fit_with_learners();
    const nn::GuestScope scope(config_.threads);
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
    const std::scoped_lock lock(stopped_by_mutex_);
    return stopped_by_;
  }

  std::shared_ptr<const Checkpoint> checkpoint() override {
    const Turns::Turn turn(turns_);
    const Path newest = save_changes();
    if (checkpoint_ && checkpoint_->manifest.folder == newest) return checkpoint_;
    const nn::GuestScope scope;
    const auto opened =
        std::make_shared<Checkpoint>(open_checkpoint(run_, "latest", options_.messages));
    // A run may have been resumed with another environment, or another time limit.
    const Config& stored = opened->plan.config;
    Config current = config_;
    current.num_learners = stored.num_learners;
    current.threads = stored.threads;
    opened->plan.config = current;
    return checkpoint_ = opened;
  }

  Path save() override {
    const Turns::Turn turn(turns_);
    return save_changes();
  }

  std::vector<double> evaluate(int64_t episodes, uint64_t seed) override {
    if (episodes < 1) throw InputError("episodes: got {}; expected 1 or more", episodes);
    const auto saved = checkpoint();
    const nn::GuestScope scope(config_.threads);
    return reverie::evaluate(*saved, {.env = {.given = config_.given_env},
                                      .episodes = episodes,
                                      .seed = seed,
                                      .cancelled = options_.interrupted})
        .returns();
  }

  void export_policy(const Path& file, Mode mode) override {
    check_policy_file("export_policy", file);
    deploy::write_policy(file, blueprint_of(*checkpoint(), {}, mode));
  }

  void close() override {
    ++closings_;
    struct Done {
      std::atomic<int64_t>& closings;
      ~Done() { --closings; }
    } const done{closings_};
    const Turns::Turn turn(turns_);
    const nn::GuestScope scope;
    ++closed_;
    if (session_ && !session_->has_its_folder()) is_lost_ = true;
    if (session_ && !is_lost_) end_session(/*evaluates=*/false);
    session_ = nullptr;
  }

  Path run_dir() const override { return run_; }
  const Config& config() const override { return config_; }

 private:
  struct Round {
    Scalars metrics;
    bool stopped = false;
  };

  Round play_round(bool may_stop) {
    const Turns::Turn turn(turns_);
    checkpoint_ = nullptr;
    Round round;
    with_session([&](Session& session) {
      TrainingLoop& loop = session.loop();
      TrainingLoop::Reason stop = loop.begin(may_stop ? session.plan().stop : StopConfig());
      if (!stop) stop = loop.iterate();
      round = {.metrics = loop.metrics(), .stopped = stop.has_value()};
      set_stopped_by(stop.value_or(""));
    });
    if (round.stopped) session_ = nullptr;
    return round;
  }

  /// Returns the last metrics, if the session was still open.
  std::optional<Scalars> stop(const std::string& reason, bool evaluates) {
    const Turns::Turn turn(turns_);
    set_stopped_by(reason);
    return session_ ? std::optional(end_session(evaluates)) : std::nullopt;
  }

  Scalars end_session(bool evaluates) {
    Scalars metrics;
    with_session([&](Session& session) {
      session.loop().wind_up(evaluates);
      metrics = session.loop().metrics();
    });
    session_ = nullptr;
    return metrics;
  }

  /// Returns the newest checkpoint.
  Path save_changes() {
    if (session_) {
      with_session([](Session& session) { session.loop().save_changes(); });
    } else {
      check_still_ours();
    }
    const std::vector<Path> saved = Shelf(run_).resumable();
    if (saved.empty()) throw InputError("{} has no checkpoint yet; train first", run_.string());
    return saved[0];
  }

  void with_session(const std::function<void(Session&)>& work) try {
    if (!session_) {
      check_still_ours();
      session_ = std::make_unique<Session>(run_, config_, options_);
    }
    if (!session_->has_its_folder()) {
      is_lost_ = true;
      check_still_ours();
    }
    work(*session_);
  } catch (...) {
    session_ = nullptr;
    throw;
  }

  /// A notebook may delete a run's folder, or resume it, while an earlier trainer still lives.
  void check_still_ours() const {
    if (is_lost_)
      throw InputError("this trainer's folder, {}, has been deleted or replaced", run_.string());
    if (config_.learners() > 1 ||
        config_to_json(resumed_config(run_, {})) == config_to_json(config_))
      return;
    throw InputError("{} has other settings now than this trainer; resume it, or load it",
                     run_.string());
  }

  void set_stopped_by(std::string reason) {
    const std::scoped_lock lock(stopped_by_mutex_);
    stopped_by_ = std::move(reason);
  }

  void refuse_with_learners(std::string_view reason) const {
    if (config_.learners() == 1) return;
    throw InputError(
        "{}, but num_learners={} train in other processes; call fit() alone, and read "
        "metrics.jsonl",
        reason, config_.learners());
  }

  /// The learners will resume the folder, whose settings change only once they have started.
  void prepare_for_learners(const std::optional<Path>& resumed) {
    mpi_module();
    Setup(config_, Team::imagined(config_.learners()), std::filesystem::temp_directory_path(),
          options_.interrupted)
        .plan.check_memory();
    const RunFolder folder =
        resumed ? RunFolder::reopen(*resumed) : RunFolder::create(options_.out, config_);
    run_ = folder.path();
  }

  Scalars fit_with_learners() {
    const Turns::Turn turn(turns_);
    checkpoint_ = nullptr;
    std::vector<std::string> command = {"REVERIE_PYTHON=" + default_python(),
                                        installed_file("bin/reverie"), "resume", run_};
    command.insert(command.end(), changes_.begin(), changes_.end());
    const cli::Result result = cli::supervised(
        command, config_.learners(), [&] { return options_.interrupted() ? SIGINT : 0; },
        options_.messages == nullptr);
    if (result.exit_status == cli::kWrongInput) throw InputError("{}", result.error);
    if (!result.error.empty()) throw std::runtime_error(result.error);
    set_stopped_by(result.json.at("stopped_by"));
    Scalars metrics;
    for (const auto& [name, value] : result.json.items()) {
      if (value.is_number()) metrics[name] = value;
    }
    return metrics;
  }

  Config config_;
  TrainOptions options_;
  std::vector<std::string> changes_;  // To the settings, which several learners resume with.
  Path run_;
  bool is_lost_ = false;
  Turns turns_;
  std::atomic<int64_t> closings_ = 0;  // Under way.
  std::atomic<int64_t> closed_ = 0;
  std::unique_ptr<Session> session_;
  std::shared_ptr<const Checkpoint> checkpoint_;
  mutable std::mutex stopped_by_mutex_;
  std::string stopped_by_;
};

}  // namespace

std::unique_ptr<Training> open_training(const TrainingRequest& request) {
  return std::make_unique<RunTraining>(request);
}

}  // namespace reverie
