#include "run/train.h"

#include <fmt/format.h>

#include <utility>

#include "core/errors.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "report/progress.h"
#include "run/briefing.h"
#include "run/evaluator.h"
#include "run/feed.h"
#include "run/run_folder.h"
#include "run/setup.h"
#include "run/stop.h"

namespace reverie {
namespace {

constexpr int64_t kCalibrationSlots = 4096;

class Trainer {
 public:
  Trainer(const Setup& setup, const TrainOptions& options)
      : plan_(setup.plan),
        config_(plan_.config),
        options_(options),
        folder_(options.out, config_),
        agent_(plan_.make_agent()),
        feed_(open_feed(setup)),
        evaluator_(plan_, setup.dataset ? &setup.dataset->held_out : nullptr, options.interrupted),
        progress_(options.messages, config_.is_offline() ? "updates" : "steps") {
    if (options.messages != nullptr)
      std::fputs(briefing(setup, folder_.path()).c_str(), options.messages);
  }

  TrainResult run() {
    clock_ = {};
    std::optional<std::string> stop;
    try {
      if (stop_reason(plan_.stop)) stop = take_stock();  // A limit of 0 saves the untrained agent.
      while (!stop) {
        if (counters_.updates == counters_.updates_due) begin_iteration();
        learn();
        stop = take_stock();
      }
    } catch (const Cancelled&) {
      stop = "signal";
      rescue();
    } catch (const std::system_error&) {
      throw;  // Writing has failed, and would again.
    } catch (const std::runtime_error& error) {
      rescue();
      throw std::runtime_error(fmt::format("{}. A checkpoint is in {}", trim(error.what(), "."),
                                           folder_.path().string()));
    }
    return {.run_dir = folder_.path(), .counters = counters_, .stopped_by = *stop};
  }

 private:
  std::unique_ptr<Feed> open_feed(const Setup& setup) const {
    if (setup.dataset && !setup.envs) return offline_feed(plan_, setup.dataset->training);
    return online_feed(plan_, *agent_, *setup.envs,
                       setup.dataset ? setup.dataset->training.stream : nullptr,
                       options_.interrupted);
  }

  void begin_iteration() {
    const std::optional<int64_t> earned = feed_->advance(counters_);
    counters_.env_steps = feed_->env_steps();
    if (!earned) return;
    if (counters_.iterations++ == 0) {
      agent_->calibrate(feed_->overview(kCalibrationSlots));
      progress_.restart_speed(status());
    }
    counters_.updates_due += *earned;
  }

  void learn() {
    // An iteration that reaches one of these limits still does its updates.
    StopConfig limits = plan_.stop;
    limits.env_steps = limits.iterations = std::nullopt;
    while (counters_.updates < counters_.updates_due && !stop_reason(limits)) {
      const int64_t trained = counters_.updates * config_.batch_slots();
      agent_->update(feed_->batch(counters_), config_.is_offline() ? trained : counters_.env_steps);
      ++counters_.updates;
      progress_.show(status());
    }
  }

  /// Evaluates, logs and saves, as each falls due. Returns the reason to stop, if there is one.
  std::optional<std::string> take_stock() {
    std::optional<std::string> stop = stop_reason(plan_.stop);
    std::optional<Verdict> verdict;
    bool improved = false;
    if (evaluator_.is_on() && (stop || evaluation_due())) {
      verdict = evaluator_.finish();
      if (verdict && accept(*verdict))
        folder_.save_evaluated(plan_, verdict->counters, evaluator_.snapshot());
      if (verdict) stop = stop_reason(plan_.stop);
      if (config_.evaluation_parallel && !stop) {
        evaluator_.start(agent_->weights(), now());
      } else if (stop != "eval_return") {
        if (const auto fresh = evaluator_.judge(*agent_, now()))
          improved = accept(*(verdict = fresh));
      }
      if (!stop || options_.interrupted()) stop = stop_reason(plan_.stop);
    }
    counters_ = now();

    const int64_t period = counters_.steps(config_) / config_.log_every_steps;
    if (std::exchange(logged_period_, period) != period || verdict || stop)
      log(verdict ? verdict->metrics : Scalars());
    if (improved || stop || counters_.seconds >= saved_at_ + config_.checkpoint_every_seconds)
      save(improved);
    progress_.show(status());
    return stop;
  }

  /// Takes note of a verdict, and returns whether it equals or beats all before it.
  bool accept(const Verdict& verdict) {
    counters_.eval_return = verdict.counters.eval_return;
    counters_.held_out_loss = verdict.counters.held_out_loss;
    const bool improved = verdict.merit() >= counters_.best_merit;
    if (improved) counters_.best_merit = verdict.merit();
    progress_.announce(status(), describe(verdict) + (improved ? " (best)" : ""));
    return improved;
  }

  bool evaluation_due() const {
    return counters_.iterations > 0 &&
           counters_.iterations % config_.evaluation_interval.value_or(1) == 0;
  }

  std::optional<std::string> stop_reason(const StopConfig& limits) const {
    return options_.interrupted() ? "signal" : met_condition(limits, now());
  }

  Counters now() const {
    Counters counters = counters_;
    counters.env_steps = feed_->env_steps();
    counters.seconds = clock_.seconds();
    return counters;
  }

  Status status() const {
    return {.steps = counters_.steps(config_),
            .seconds = clock_.seconds(),
            .train_return = feed_->mean_return(),
            .done = share_done(plan_.stop, now())};
  }

  void log(Scalars row) {
    row.merge(agent_->metrics());
    row.merge(feed_->metrics(counters_));
    row.merge(counters_.totals());
    folder_.metrics().write(row);
  }

  void save(bool is_best) {
    folder_.save(plan_, counters_, *agent_, is_best || !counters_.best_merit);
    saved_at_ = clock_.seconds();
  }

  /// Keeps what was learned when an environment fails.
  void rescue() {
    counters_ = now();
    log({});
    save(false);
  }

  const Plan& plan_;
  const Config& config_;
  const TrainOptions& options_;
  RunFolder folder_;
  std::unique_ptr<Agent> agent_;
  std::unique_ptr<Feed> feed_;
  Evaluator evaluator_;
  Progress progress_;
  Stopwatch clock_;
  Counters counters_;
  int64_t logged_period_ = 0;
  double saved_at_ = 0;
};

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options) {
  const Setup setup(config, options.out.value_or("runs"), options.interrupted);
  setup.plan.check_memory();
  return Trainer(setup, options).run();
}

}  // namespace reverie
