#include "train/evaluator.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.h"
#include "config/config_io.h"
#include "nn/runtime/compute.h"

namespace reverie {
namespace {

constexpr int64_t kMostHeldOutSteps = 50'000;
/// With `evaluation_duration=auto`, the next evaluation waits at least this many times as long as
/// the previous one took.
constexpr double kRest = 10;

std::string name_of_return(Mode mode) {
  return mode == Mode::kExplore ? "eval_return_sampled" : "eval_return_likeliest";
}

/// Ranks evaluations by success rate, then by return. A task that ends on success may give a lower
/// return for succeeding than for lingering.
std::pair<double, double> merit(const Evaluation& evaluation) {
  return {evaluation.success_rate().value_or(Estimate()).mean, evaluation.mean()};
}

}  // namespace

std::string describe(const EvalResult& result) {
  std::vector<std::string> parts;
  if (const auto mean = result.counters.eval_return)
    parts.push_back(fmt::format("evaluation {:.4g}", *mean));
  if (result.counters.better_mode == Mode::kExplore) parts.back() += " with sampled actions";
  if (result.cut_off > 0)
    parts.push_back(
        fmt::format("with episodes truncated after {} steps because max_episode_steps is not set",
                    kLongestEpisode));
  if (const auto loss = result.counters.held_out_loss)
    parts.push_back(fmt::format("held-out loss {:.4g}", *loss));
  return fmt::to_string(fmt::join(parts, ", "));
}

Evaluator::Evaluator(TrainingState& state, const data::Episodes* held_out,
                     std::function<bool()> interrupted, Listener listener)
    : state_(state),
      plan_(state.plan),
      held_out_(held_out != nullptr && held_out->steps() > 0 ? held_out : nullptr),
      cancelled_(
          [this, interrupted = std::move(interrupted)] { return abandoned_ || interrupted(); }),
      listener_(std::move(listener)) {}

std::optional<StopReason> Evaluator::run_if_due(bool has_iterated, StopRule& rule,
                                                std::optional<StopReason> stop) {
  const Config& config = plan_.config;
  scores_.clear();
  if (!config.evaluates() || (config.env.empty() && held_out_ == nullptr)) return stop;
  if (!stop &&
      (!has_iterated || state_.counters.iterations % config.evaluation_interval.value_or(1) != 0))
    return stop;
  state_.timed("evaluating", [&] { plan_.group.on_main([&] { stop = run(rule, stop); }); });
  return rule.agree(stop);
}

std::optional<StopReason> Evaluator::run(const StopRule& rule, std::optional<StopReason> stop) {
  if (const auto earlier = wait_for_snapshot(); earlier && state_.evaluating) {
    accept(*earlier, &state_.evaluating->weights);
    state_.evaluating.reset();
    stop = rule.own_reason(state_.now());
  }
  if (rule.is_signalled()) return StopReason::kSignal;
  if (stop == StopReason::kEvalReturn) return stop;
  if (!stop && state_.now().seconds < rests_until_) return stop;
  if (plan_.config.evaluation_parallel && !stop) {
    state_.evaluating = {.weights = state_.agent->weights(), .counters = state_.now()};
    start_snapshot();
    nn::let_idle_threads_spin(false);
    return stop;
  }
  if (const auto fresh = score_agent(*state_.agent, state_.now())) accept(*fresh, nullptr);
  return !stop || rule.is_signalled() ? rule.own_reason(state_.now()) : stop;
}

void Evaluator::accept(const EvalResult& result, const Arrays* snapshot) {
  // Endless episodes are an error only if none has ever ended. A policy that has learned to survive
  // for ever will have ended some episodes earlier.
  if (result.cut_off > 0 && result.ended == 0 && !state_.batches->mean_return() &&
      !state_.counters.eval_return) {
    throw Endless(
        "no episode of {} has ended, even after {} steps; set max_episode_steps, in a new run or "
        "with `resume --same-task`",
        plan_.config.env, kLongestEpisode);
  }
  state_.counters.eval_return = result.counters.eval_return;
  state_.counters.held_out_loss = result.counters.held_out_loss;
  state_.counters.better_mode = result.counters.better_mode;
  scores_ = result.metrics;
  listener_(result, snapshot);
}

std::optional<EvalResult> Evaluator::score_agent(const Agent& agent, const Counters& counters) {
  if (cancelled_()) return std::nullopt;
  const Config& config = plan_.config;
  EvalResult result{.counters = counters};
  result.counters.better_mode.reset();
  if (!config.env.empty()) {
    open();
    const Stopwatch clock;
    Evaluation evaluation = play(agent, counters, config.evaluation_mode());
    if (evaluation.episodes.empty()) return std::nullopt;
    if (!config.evaluation_explore) {  // Try both modes; a tie goes to the usual one.
      const Mode usual = config.evaluation_mode();
      const Mode other = usual == Mode::kExplore ? Mode::kEvaluate : Mode::kExplore;
      Evaluation second = play(agent, counters, other);
      if (second.episodes.empty()) return std::nullopt;
      result.metrics[name_of_return(usual)] = evaluation.mean();
      result.metrics[name_of_return(other)] = second.mean();
      result.counters.better_mode = merit(second) > merit(evaluation) ? other : usual;
      if (result.counters.better_mode == other) evaluation = std::move(second);
    }
    // Built-in tasks are cheap, and their runs must be reproducible, so their evaluations do not
    // depend on wall-clock time.
    if (!config.evaluation_duration && !is_built_in(config))
      rests_until_ = counters.seconds + kRest * clock.seconds();

    result.cut_off = evaluation.cut_off;
    result.ended = std::ssize(evaluation.episodes) - evaluation.cut_off;
    result.counters.eval_return = result.metrics["eval_return"] = evaluation.mean();
    result.metrics["eval_return_min"] = std::ranges::min(evaluation.returns());
    result.metrics["eval_return_max"] = std::ranges::max(evaluation.returns());
    result.metrics["eval_len_mean"] = estimate_mean(evaluation.lengths()).mean;
    for (const auto& [name, value] : mean_info(evaluation.episodes))
      result.metrics["eval_" + name] = value;
  }
  if (held_out_ != nullptr) {
    result.counters.held_out_loss = result.metrics["held_out_loss"] = held_out_->mean_loss(
        config, kMostHeldOutSteps, [&](const Batch& batch) { return agent.loss(batch); });
  }
  return result;
}

Evaluation Evaluator::play(const Agent& agent, const Counters& counters, Mode mode) {
  const Config& config = plan_.config;
  return evaluate(agent, *envs_, config,
                  {.episodes = config.evaluation_duration.value_or(kMostAutoEpisodes),
                   .is_enough =
                       [&](const Evaluation& played) {
                         return !config.evaluation_duration &&
                                is_conclusive(played, plan_.stop.eval_return);
                       },
                   .seed = derive(derive(config.seed, Purpose::kValidation), counters.iterations),
                   .mode = mode,
                   .cancelled = cancelled_});
}

void Evaluator::start_snapshot() {
  if (!state_.evaluating || pending_.valid()) return;
  if (!snapshot_) snapshot_ = plan_.make_lone_agent();
  snapshot_->load_weights(state_.evaluating->weights);
  pending_ = std::async(std::launch::async, [this, counters = state_.evaluating->counters] {
    nn::work_alone();
    return score_agent(*snapshot_, counters);
  });
}

std::optional<EvalResult> Evaluator::wait_for_snapshot() {
  if (!pending_.valid()) return std::nullopt;
  // Keep polling: the caller may be able to detect an interruption only on its own thread.
  while (pending_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
    cancelled_();
  return pending_.get();
}

void Evaluator::open() try {
  if (envs_) return;
  PoolOptions pool =
      evaluation_pool(plan_.config, plan_.config.evaluation_duration.value_or(kAutoEpisodesAtOnce));
  pool.cancelled = cancelled_;
  envs_ = open_envs(for_evaluation(plan_.config), pool);
} catch (const InputError& error) {
  throw std::runtime_error(
      fmt::format("cannot open another copy of the environment for evaluation "
                  "(evaluation_interval=0 avoids it): {}",
                  error.what()));
}

}  // namespace reverie
