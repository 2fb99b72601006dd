#include "env/python/pool.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "base/errors.h"
#include "base/machine.h"
#include "base/random.h"
#include "base/rows.h"
#include "env/python/worker.h"

namespace reverie {
namespace {

class GymnasiumPool final : public EnvPool {
 public:
  GymnasiumPool(Config config, PoolOptions options, Connect connect) try
      : config_(std::move(config)),
        options_(std::move(options)),
        connect_(std::move(connect)),
        workers_(std::min(options_.size, options_.workers > 0
                                             ? options_.workers
                                             : options_.cores.value_or(usable_cores()))) {
    // Start all interpreters together, but let only the first create its environment for now. It
    // may turn out to be a batched simulator, which needs no other workers.
    std::vector<std::unique_ptr<Channel>> channels(workers_.size());
    for (auto& channel : channels) channel = connect_();
    start_worker(0, std::move(channels[0]));
    description_ = workers_[0]->finish_opening();
    if (description_.is_batched) {
      if (options_.workers > 1)
        throw InputError("{} is batched, so it cannot be spread over env runners", config_.env);
      workers_.resize(1);
      options_.size = workers_[0]->share().count;
    }
    seeds_.resize(size());
    for (size_t w = 1; w < workers_.size(); ++w) start_worker(w, std::move(channels[w]));
    for (size_t w = 1; w < workers_.size(); ++w) finish_opening(w);
  } catch (const ProcessLost& loss) {
    throw InputError("the environment's process {} while it was starting", loss.what());
  }

  ~GymnasiumPool() override {
    for (const auto& worker : workers_) {
      if (worker) worker->hang_up();
    }
  }

  const EnvDescription& description() const override { return description_; }
  int64_t size() const override { return options_.size; }

  Steps reset(const Resets& resets) override {
    std::vector<Steps> starts(workers_.size());
    for (Resets left = resets; !left.empty();) {
      if (description_.is_batched) {  // A restarted simulator must reset all its copies.
        for (const int64_t i : fresh_) left.try_emplace(i);
      }
      for (auto& [i, seed] : left) {
        // A restarted environment has a new random generator. Seed it so that no episode repeats.
        if (fresh_.erase(i) > 0 && !seed) seed = derive(seeds_.at(i), restarts_);
        seeds_.at(i) = seed.value_or(seeds_.at(i));
      }
      exchange(starts, [&](Worker& worker) { return worker.start_reset(left); });
      std::erase_if(left, [&](const auto& entry) { return !fresh_.contains(entry.first); });
    }
    return joined(std::move(starts));
  }

  Steps step(const Shape& copies, const Arrays& actions) override {
    std::vector<Steps> steps(workers_.size());
    exchange(steps, [&](Worker& worker) {
      Shape rows;
      for (int64_t row = 0; row < std::ssize(copies); ++row) {
        if (worker.share().holds(copies[row]) && !fresh_.contains(copies[row])) rows.push_back(row);
      }
      if (rows.empty()) return false;
      Shape own = rows;
      for (int64_t& row : own) row = copies[row];
      worker.start_step(own, take_rows(actions, rows));
      return true;
    });
    return joined(std::move(steps));
  }

  bool serialize(const Archive& /*archive*/) override { return false; }

  std::optional<Array> render() override { return workers_[0]->render(); }

  std::optional<Array> goal_rewards(const Array& achieved, const Array& desired) override {
    try {
      return workers_[0]->goal_rewards(achieved, desired);
    } catch (const ProcessLost& loss) {
      restart(0, loss.what());
      return std::nullopt;
    }
  }

 private:
  Slice share(size_t w) const {
    return slice_of(size(), static_cast<int64_t>(w), std::ssize(workers_));
  }

  void start_worker(size_t w, std::unique_ptr<Channel> channel) {
    workers_[w] = std::make_unique<Worker>(config_, options_, share(w), std::move(channel));
  }

  void finish_opening(size_t w) {
    const EnvDescription& found = workers_[w]->finish_opening();
    if (found.spaces == description_.spaces && found.is_batched == description_.is_batched &&
        workers_[w]->share().count == share(w).count)
      return;
    throw InputError("the copies of {} have different spaces", config_.env);
  }

  /// Sends requests to all workers with `start`, which returns whether it sent one. Then collects
  /// the replies, and restarts any worker that was lost.
  void exchange(std::vector<Steps>& answers, const std::function<bool(Worker&)>& start) {
    std::map<size_t, std::string> losses;
    std::vector<size_t> busy;
    const auto attempt = [&](size_t w, const auto& work) {
      try {
        work();
      } catch (const ProcessLost& loss) {
        losses[w] = loss.what();
      }
    };
    for (size_t w = 0; w < workers_.size(); ++w) {
      attempt(w, [&] {
        if (start(*workers_[w])) busy.push_back(w);
      });
    }
    for (const size_t w : busy) attempt(w, [&] { answers[w] = workers_[w]->finish(); });
    for (const auto& [w, cause] : losses) restart(w, cause);
  }

  static Steps joined(std::vector<Steps> answers) {
    Steps all;
    for (Steps& some : answers) all.append(std::move(some));
    return all;
  }

  void restart(size_t w, std::string cause) {
    for (;;) {
      const std::string event = fmt::format("the process of {} {}", config_.env, cause);
      if (++restarts_ > config_.max_env_restarts) {
        throw std::runtime_error(
            fmt::format("{}, and max_env_restarts={} is used up", event, config_.max_env_restarts));
      }
      std::fputs(
          fmt::format("reverie: {}; restart {} of {}\n", event, restarts_, config_.max_env_restarts)
              .c_str(),
          stderr);
      try {
        workers_[w] = nullptr;  // The old worker must release its simulator or robot first.
        start_worker(w, connect_());
        finish_opening(w);
        break;
      } catch (const ProcessLost& loss) {
        cause = loss.what();
      } catch (const InputError& error) {
        cause = fmt::format("could not start again ({})", error.what());
      }
    }
    const auto [first, count] = share(w);
    for (int64_t i = first; i < first + count; ++i) fresh_.insert(i);
  }

  Config config_;
  PoolOptions options_;
  Connect connect_;
  std::vector<std::unique_ptr<Worker>> workers_;
  EnvDescription description_;
  std::vector<uint64_t> seeds_;  // Each copy's latest seed.
  std::set<int64_t> fresh_;      // Restarted, and not yet reset.
  int64_t restarts_ = 0;
};

}  // namespace

std::unique_ptr<EnvPool> open_gymnasium(const Config& config, const PoolOptions& options) {
  return std::make_unique<GymnasiumPool>(config, options,
                                         [=] { return start_python(config, options); });
}

std::shared_ptr<const GivenEnv> given_gymnasium(Connect connect,
                                                const std::function<std::string()>& pickle) {
  const auto open = [connect = std::move(connect), pickle](
                        const Config& config, PoolOptions options) -> std::unique_ptr<EnvPool> {
    if (options.workers > 0 || !connect) {
      options.pickled = pickle();
      return open_gymnasium(config, options);
    }
    options.workers = 1;
    return std::make_unique<GymnasiumPool>(config, std::move(options), connect);
  };
  return std::make_shared<GivenEnv>(GivenEnv{.open = open, .pickle = pickle});
}

}  // namespace reverie
