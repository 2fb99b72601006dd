#include "run/train.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/errors.h"
#include "core/stopwatch.h"
#include "report/progress.h"
#include "run/briefing.h"
#include "run/collector.h"
#include "run/evaluation.h"
#include "run/run_folder.h"
#include "run/stop.h"

namespace reverie {
namespace {

constexpr int64_t kCalibrationSlots = 4096;

class Trainer {
 public:
  Trainer(const Plan& plan, EnvPool& envs, const TrainOptions& options)
      : plan_(plan),
        config_(plan.config),
        options_(options),
        folder_(options.out, config_),
        agent_(plan.make_agent()),
        policy_(agent_->policy({.rows = config_.num_envs,
                                .explore = config_.explore,
                                .seed = derive(config_.seed, Purpose::kActing)})),
        collector_(config_, envs),
        replay_rng_(derive(config_.seed, Purpose::kReplay)),
        progress_(options.messages) {}

  TrainResult run() {
    if (options_.messages != nullptr) {
      std::fputs(briefing(plan_, folder_.path()).c_str(), options_.messages);
    }
    clock_ = {};
    std::optional<std::string> stop;
    try {
      if (stop_reason(plan_.stop)) stop = take_stock();  // A limit of 0 saves the untrained agent.
      while (!stop) {
        collect();
        if (prefilled() && collector_.replay().steps() > 0) learn();
        stop = take_stock();
      }
    } catch (const Cancelled&) {
      stop = "signal";
      rescue();
    } catch (const std::runtime_error& error) {
      rescue();
      throw std::runtime_error(
          fmt::format("{}. A checkpoint is in {}", error.what(), folder_.path().string()));
    }
    return {.run_dir = folder_.path(), .counters = counters_, .stopped_by = *stop};
  }

 private:
  bool prefilled() const { return collector_.env_steps() >= config_.prefill(); }
  int64_t steps_per_iteration() const { return config_.num_envs * config_.rollout_fragment_length; }

  void collect() {
    for (int64_t i = 0; i < config_.rollout_fragment_length; ++i) {
      prefilled() ? collector_.step(*policy_) : collector_.step_at_random();
      if (options_.interrupted()) break;
    }
    counters_.env_steps = collector_.env_steps();
  }

  /// The updates that are due follow from the lifetime totals, so no fraction of one is lost.
  void learn() {
    if (counters_.iterations == 0) {
      agent_->calibrate(collector_.replay().observations(kCalibrationSlots));
      progress_.restart_speed(status());
    }
    const auto earning_steps =
        static_cast<double>((counters_.iterations + 1) * steps_per_iteration());
    const double due = std::floor(earning_steps * config_.training_ratio /
                                  static_cast<double>(config_.batch_slots()));
    // The steps that are played still earn their updates when they reach the run's limit.
    StopConfig limits = plan_.stop;
    limits.env_steps.reset();
    while (static_cast<double>(counters_.updates) < due && !stop_reason(limits)) {
      agent_->update(
          collector_.replay().sample(config_.batch_length, config_.batch_size, replay_rng_),
          counters_.env_steps);
      ++counters_.updates;
      progress_.show(status());
    }
    ++counters_.iterations;
  }

  /// Evaluates, logs and saves, as each falls due. Returns the reason to stop, if there is one.
  std::optional<std::string> take_stock() {
    std::optional<std::string> stop = stop_reason(plan_.stop);
    const bool evaluated = (stop || evaluation_due()) && run_evaluation();
    if ((evaluated && !stop) || options_.interrupted()) stop = stop_reason(plan_.stop);
    counters_ = now();

    const int64_t period = counters_.env_steps / config_.log_every_steps;
    if (std::exchange(logged_period_, period) != period || evaluated || stop) log(evaluated);

    const bool improved = evaluated && counters_.eval_return >= best_return_;
    if (improved) best_return_ = counters_.eval_return;
    if (improved || stop || counters_.seconds >= saved_at_ + config_.checkpoint_every_seconds) {
      folder_.save(plan_, counters_, *agent_, improved || !best_return_);
      saved_at_ = clock_.seconds();
    }

    if (evaluated) {
      progress_.announce(status(),
                         fmt::format("evaluation {:.4g}{}", counters_.eval_return.value_or(0),
                                     improved ? " (best)" : ""));
    }
    progress_.show(status());
    return stop;
  }

  std::optional<std::string> stop_reason(const StopConfig& limits) const {
    return options_.interrupted() ? "signal" : met_condition(limits, now());
  }

  Counters now() const {
    Counters counters = counters_;
    counters.seconds = clock_.seconds();
    return counters;
  }

  /// Keeps what was learned when an environment fails.
  void rescue() {
    counters_ = now();
    counters_.env_steps = collector_.env_steps();
    log(false);
    folder_.save(plan_, counters_, *agent_, !best_return_);
  }

  bool evaluation_due() const {
    return config_.evaluates() && counters_.iterations > 0 &&
           counters_.iterations % config_.evaluation_interval.value_or(1) == 0;
  }

  /// False if evaluation is off, or was interrupted.
  bool run_evaluation() {
    if (!config_.evaluates()) return false;
    const uint64_t seed = derive(derive(config_.seed, Purpose::kValidation), counters_.iterations);
    if (!evaluation_envs_) open_evaluation_envs();
    const Evaluation evaluation = evaluate(*agent_, *evaluation_envs_, config_,
                                           config_.evaluation_duration, seed, options_.interrupted);
    if (evaluation.episodes.empty()) return false;
    counters_.eval_return = evaluation.mean();
    evaluation_scores_ = mean_info(evaluation.episodes);
    return true;
  }

  void open_evaluation_envs() try {
    PoolOptions pool = evaluation_pool(config_, config_.evaluation_duration);
    pool.cancelled = options_.interrupted;
    evaluation_envs_ = open_envs(config_, pool);
  } catch (const InputError& error) {
    throw std::runtime_error(
        fmt::format("cannot open another copy of the environment for evaluation "
                    "(evaluation_interval=0 avoids it): {}",
                    error.what()));
  }

  Status status() const {
    return {.env_steps = counters_.env_steps,
            .seconds = clock_.seconds(),
            .train_return = collector_.mean_return(),
            .done = share_done(plan_.stop, now())};
  }

  void log(bool evaluated) {
    Scalars row = agent_->metrics();
    const auto put = [&](const char* name, std::optional<double> value) {
      if (value) row[name] = *value;
    };
    const int64_t replayed = counters_.updates * config_.batch_slots();
    put("env_steps", counters_.env_steps);
    put("updates", counters_.updates);
    put("iterations", counters_.iterations);
    put("seconds", counters_.seconds);
    put("episodes", collector_.episodes());
    row.merge(collector_.scores());
    put("eval_return", evaluated ? counters_.eval_return : std::nullopt);
    for (const auto& [name, value] : evaluated ? evaluation_scores_ : Scalars()) {
      row["eval_" + name] = value;
    }
    put("replay_capacity", config_.replay_capacity);
    put("replay_size_num_episodes", collector_.replay().episodes());
    put("replay_size_timesteps", collector_.replay().steps());
    put("replay_added_steps", counters_.env_steps);
    put("replay_replayed_steps", replayed);
    const int64_t earning_steps =
        std::max<int64_t>(1, counters_.iterations * steps_per_iteration());
    put("actual_training_ratio",
        static_cast<double>(replayed) / static_cast<double>(earning_steps));
    folder_.metrics().write(row);
  }

  const Plan& plan_;
  const Config& config_;
  const TrainOptions& options_;
  RunFolder folder_;
  std::unique_ptr<Agent> agent_;
  std::unique_ptr<Policy> policy_;
  Collector collector_;
  std::unique_ptr<EnvPool> evaluation_envs_;  // Opened when they are first needed.
  Scalars evaluation_scores_;
  Rng replay_rng_;
  Progress progress_;
  Stopwatch clock_;
  Counters counters_;
  std::optional<double> best_return_;
  int64_t logged_period_ = 0;
  double saved_at_ = 0;
};

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options) {
  const auto envs = open_envs(config, {.size = config.num_envs,
                                       .workers = config.num_env_runners,
                                       .cancelled = options.interrupted});
  const Plan plan(config, envs->description());
  plan.check_memory();
  return Trainer(plan, *envs, options).run();
}

}  // namespace reverie
