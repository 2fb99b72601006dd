#include "train/collector.h"

#include <utility>

#include "base/stopwatch.h"
#include "nn/runtime/compute.h"

namespace reverie {
namespace {

void serialize_all(const Archive& archive, auto& scores) {
  int64_t count = std::ssize(scores);
  archive("count", count);
  scores.resize(count);
  for (int64_t i = 0; i < count; ++i) scores[i].serialize(archive.under(std::to_string(i)));
}

}  // namespace

Collector::Collector(const Config& config, EnvPool& envs, Replay replay, LearnerGroup group)
    : group_(std::move(group)),
      all_envs_(group_.size() > 1 ? config.num_envs : envs.size()),
      copies_(all_copies(envs.size())),
      seed_(derive(config.seed, Purpose::kEnvironments)),
      player_(envs,
              {.space = envs.description().spaces.action, .normalized = config.normalize_actions},
              envs.size()),
      rng_(group_.own_seed(derive(config.seed, Purpose::kRandomActions))),
      replay_(std::move(replay)),
      running_(envs.size()),
      window_(config.smoothing_episodes) {
  start_over(0);
}

void Collector::start_over(int64_t env_steps) {
  env_steps_ = env_steps;
  const int64_t first = group_.share(all_envs_).first;
  player_.plan_resets([&](int64_t i) { return derive(seed_, env_steps + first + i); });
}

void Collector::serialize_scores(const Archive& archive) {
  if (is_storing_) throw std::runtime_error("a step was only partly stored in the replay");
  archive("episodes", episodes_);
  archive("replaced_actions", replaced_actions_);
  serialize_all(archive.under("latest"), latest_);
  punctuality_.serialize(archive);
}

bool Collector::serialize(const Archive& archive) {
  serialize_scores(archive);
  archive("env_steps", env_steps_);
  archive("rng", rng_);
  const bool has_begun = archive.restores() ? env_steps_ > 0 : !player_.needs_reset();
  if (!has_begun || !player_.serialize(archive)) return false;
  serialize_all(archive.under("running"), running_);
  return true;
}

void Collector::step(BatchPolicy& policy) {
  collect([&] { play(&policy); });
}

void Collector::step_at_random() {
  collect([&] { play(nullptr); });
}

void Collector::start(BatchPolicy& policy, const Stint& stint) {
  interrupted_ = stint.interrupted;
  is_halting_ = false;
  playing_ = std::async(std::launch::async, [this, &policy, stint] {
    nn::work_alone();
    // With several learners, an interruption is ignored here: they must stay in step, and cannot
    // agree on an early end from this thread.
    const auto is_wanted = [&] { return !is_halting_ && (group_.size() > 1 || !interrupted_()); };
    const Stopwatch clock;
    for (int64_t played = 0;
         played < stint.steps && clock.seconds() < stint.seconds && is_wanted();)
      played += play(played < stint.at_random ? nullptr : &policy);
  });
}

void Collector::catch_up(double seconds) {
  collect([&] {
    if (!is_playing()) return;
    if (playing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      return playing_.get();
    std::unique_lock lock(mutex_);
    has_turns_.wait_for(lock, std::chrono::duration<double>(seconds),
                        [&] { return !turns_.empty(); });
  });
}

void Collector::finish() {
  if (!is_playing()) return;
  collect([&] {
    // Keep polling: the caller may be able to detect an interruption only on its own thread.
    while (playing_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
      interrupted_();
    playing_.get();
  });
}

void Collector::halt() {
  is_halting_ = true;
  finish();
}

int64_t Collector::play(BatchPolicy* policy) {
  if (player_.needs_reset()) leave(player_.reset());
  Turn turn = policy != nullptr ? player_.step(copies_, *policy, note_ != nullptr)
                                : player_.step_at_random(copies_, rng_);
  const int64_t count = turn.count;
  leave(std::move(turn));
  if (player_.needs_reset()) leave(player_.reset());
  return count;
}

void Collector::leave(Turn turn) {
  {
    const std::scoped_lock lock(mutex_);
    turns_.push_back(std::move(turn));
  }
  has_turns_.notify_one();
}

void Collector::News::serialize(const Archive& archive) {
  archive("steps", steps);
  archive("replaced_actions", replaced_actions);
  serialize_all(archive.under("ended"), ended);
}

void Collector::collect(const std::function<void()>& work) {
  std::vector<News> all(1);
  group_.on_all([&] {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex_);
    std::vector<Turn> turns = std::exchange(turns_, {});
    lock.unlock();
    is_storing_ = true;
    for (Turn& turn : turns) store(turn, all[0]);
    is_storing_ = false;
    if (!failure) return;
    env_steps_ += all[0].steps * group_.size();
    std::rethrow_exception(failure);
  });
  if (group_.size() > 1) {
    Arrays sent;
    std::exchange(all, {})[0].serialize(Archive::saving(sent));
    for (Arrays& theirs : group_.gather(sent))
      all.emplace_back().serialize(Archive::restoring(theirs));
  }
  for (const News& news : all) {
    env_steps_ += news.steps;
    episodes_ += std::ssize(news.ended);
    if (news.replaced_actions > 0)
      replaced_actions_ =
          replaced_actions_.value_or(0) + static_cast<double>(news.replaced_actions);
    latest_.insert(latest_.end(), news.ended.begin(), news.ended.end());
    while (std::ssize(latest_) > window_) latest_.pop_front();
  }
}

void Collector::store(Turn& turn, News& news) {
  const Steps& steps = turn.steps;
  if (turn.states) note_(*turn.states);
  replay_.add(steps, turn.actions);
  for (int64_t row = 0; row < steps.size(); ++row) {
    EpisodeScore& score = running_[steps.copies[row]];
    score.add(steps, row);
    if (steps.outcomes[row].ends_episode()) news.ended.push_back(score);
  }
  news.steps += turn.count;
  news.replaced_actions += std::ssize(steps.executed);
  if (steps.timing) punctuality_.add(*steps.timing);
  if (!turn.actions.empty()) latest_steps_ = std::move(turn.steps);
}

Scalars Collector::scores() const {
  Scalars scores = mean_info(latest_);
  scores.merge(punctuality_.metrics());
  if (replaced_actions_) scores["replaced_actions"] = *replaced_actions_;
  if (const auto mean = mean_return()) scores["episode_return_mean"] = *mean;
  for (const EpisodeScore& episode : latest_) {
    scores["episode_len_mean"] +=
        static_cast<double>(episode.length) / static_cast<double>(latest_.size());
  }
  return scores;
}

}  // namespace reverie
