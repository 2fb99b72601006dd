#include "env/python/pool.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "base/errors.h"
#include "base/machine.h"
#include "base/random.h"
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
                                             : options_.cores.value_or(usable_cores()))),
        seeds_(options_.size) {
    for (size_t w = 0; w < workers_.size(); ++w) start_worker(w);
    description_ = workers_[0]->finish_opening();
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

  Values reset(const Resets& resets) override {
    Values observations;
    for (Resets left = resets; !left.empty();) {
      for (auto& [i, seed] : left) {
        // A restarted environment has a new generator, and must not repeat its episodes.
        if (fresh_.erase(i) > 0 && !seed) seed = derive(seeds_.at(i), restarts_);
        seeds_.at(i) = seed.value_or(seeds_.at(i));
      }
      exchange(left, observations);
      std::erase_if(left, [&](const auto& entry) { return observations.contains(entry.first); });
    }
    return observations;
  }

  std::map<int64_t, Step> step(const Values& actions) override {
    Values alive = actions;
    std::erase_if(alive, [&](const auto& entry) { return fresh_.contains(entry.first); });
    std::map<int64_t, Step> steps;
    exchange(alive, steps);
    return steps;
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

  void start_worker(size_t w) {
    workers_[w] = nullptr;  // The old one must let go of its simulator or robot first.
    workers_[w] = std::make_unique<Worker>(config_, options_, share(w), connect_());
  }

  void finish_opening(size_t w) {
    if (workers_[w]->finish_opening().spaces == description_.spaces) return;
    throw InputError("the copies of {} have different spaces", config_.env);
  }

  /// Has each worker do its part of `requests`, all at the same time.
  void exchange(const auto& requests, auto& results) {
    std::map<size_t, std::string> losses;
    const auto each_worker = [&](const auto& work) {
      for (size_t w = 0; w < workers_.size(); ++w) {
        const auto [first, count] = share(w);
        if (losses.contains(w) ||
            requests.lower_bound(first) == requests.lower_bound(first + count))
          continue;
        try {
          work(*workers_[w]);
        } catch (const ProcessLost& loss) {
          losses[w] = loss.what();
        }
      }
    };
    each_worker([&](Worker& worker) { worker.start(requests); });
    each_worker([&](Worker& worker) { worker.finish(requests, results); });
    for (const auto& [w, cause] : losses) restart(w, cause);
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
        start_worker(w);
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
  std::vector<uint64_t> seeds_;  // The latest of each environment.
  std::set<int64_t> fresh_;      // Restarted, and not yet reset.
  int64_t restarts_ = 0;
};

}  // namespace

std::unique_ptr<EnvPool> open_gymnasium(const Config& config, const PoolOptions& options) {
  return std::make_unique<GymnasiumPool>(config, options,
                                         [=] { return start_python(config, options); });
}

std::shared_ptr<const GivenEnv> given_gymnasium(Connect connect) {
  const auto open = [connect = std::move(connect)](const Config& config, PoolOptions options) {
    options.workers = 1;
    return std::make_unique<GymnasiumPool>(config, std::move(options), connect);
  };
  return std::make_shared<GivenEnv>(GivenEnv{open});
}

}  // namespace reverie
