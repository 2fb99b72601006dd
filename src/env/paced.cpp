#include "env/paced.h"

#include <thread>

#include "base/stopwatch.h"

namespace reverie {
namespace {

// An action is late if it misses its tick by more than this fraction of a period.
constexpr double kTolerance = 0.25;

class PacedPool final : public EnvPool {
 public:
  PacedPool(std::unique_ptr<EnvPool> envs, double rate)
      : envs_(std::move(envs)), period_(1 / rate) {}

  /// Waits for the tick first, so that an episode's last action also lasts a full period. The time
  /// a reset takes counts as lateness only if other copies are still running.
  Steps reset(const Resets& resets) override {
    if (std::ssize(resets) < size()) return envs_->reset(resets);
    wait_for_tick();
    Steps starts = envs_->reset(resets);
    observed_at_ = clock_.seconds();
    is_ticking_ = false;
    return starts;
  }

  Steps step(const Shape& copies, const Arrays& actions) override {
    const double latency = clock_.seconds() - observed_at_;
    wait_for_tick();
    const double now = clock_.seconds();
    const bool is_late = is_ticking_ && now > tick_ + kTolerance * period_;
    // After a late action, restart the ticks rather than catch up with a burst of actions.
    tick_ = (is_ticking_ && !is_late ? tick_ : now) + period_;
    is_ticking_ = period_ > 0;

    Steps steps = envs_->step(copies, actions);
    observed_at_ = clock_.seconds();
    steps.timing = {.latency = latency, .is_late = is_late};
    return steps;
  }

  const EnvDescription& description() const override { return envs_->description(); }
  int64_t size() const override { return envs_->size(); }
  bool serialize(const Archive& archive) override { return envs_->serialize(archive); }
  std::optional<Array> render() override { return envs_->render(); }

 private:
  void wait_for_tick() const {
    std::this_thread::sleep_for(std::chrono::duration<double>(tick_ - clock_.seconds()));
  }

  std::unique_ptr<EnvPool> envs_;
  double period_;
  Stopwatch clock_;
  double tick_ = 0;  // The time of the next tick.
  double observed_at_ = 0;
  bool is_ticking_ = false;
};

}  // namespace

std::unique_ptr<EnvPool> paced(std::unique_ptr<EnvPool> envs, double rate) {
  return std::make_unique<PacedPool>(std::move(envs), rate);
}

}  // namespace reverie
