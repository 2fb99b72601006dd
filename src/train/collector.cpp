#include "train/collector.h"

#include <utility>

#include "nn/runtime/compute.h"

namespace reverie {
namespace {

void serialize_all(const Archive& archive, auto& scores) {
  int64_t count = std::ssize(scores);
  archive("count", count);
  scores.resize(count);
  for (int64_t i = 0; i < count; ++i) scores[i].serialize(archive.under(std::to_string(i)));
}

EpisodeScores pooled(EpisodeScores own, const LearnerGroup& group) {
  if (group.size() == 1) return own;
  Arrays sent;
  if (!own.empty()) serialize_all(Archive::saving(sent), own);
  EpisodeScores all;
  for (Arrays& received : group.gather(sent)) {
    EpisodeScores theirs;
    if (!received.empty()) serialize_all(Archive::restoring(received), theirs);
    all.insert(all.end(), theirs.begin(), theirs.end());
  }
  return all;
}

}  // namespace

Collector::Collector(const Config& config, EnvPool& envs, Replay replay, LearnerGroup group)
    : group_(std::move(group)),
      all_envs_(group_.size() > 1 ? config.num_envs : envs.size()),
      envs_(envs),
      seed_(derive(config.seed, Purpose::kEnvironments)),
      units_{.space = envs.description().spaces.action, .normalized = config.normalize_actions},
      rng_(group_.own_seed(derive(config.seed, Purpose::kRandomActions))),
      replay_(std::move(replay)),
      observations_(allocate(envs.description().spaces.observation, envs.size())),
      first_(DType::kBool, {envs.size()}),
      running_(envs.size()),
      window_(config.smoothing_episodes) {
  start_over(0);
}

void Collector::start_over(int64_t env_steps) {
  env_steps_ = env_steps;
  const int64_t first = group_.share(all_envs_).first;
  for (int64_t i = 0; i < envs_.size(); ++i) resets_[i] = derive(seed_, env_steps + first + i);
}

void Collector::serialize_scores(const Archive& archive) {
  archive("episodes", episodes_);
  serialize_all(archive.under("latest"), latest_);
}

bool Collector::serialize(const Archive& archive) {
  if (is_storing_) throw std::runtime_error("a step was only partly stored in the replay");
  archive("env_steps", env_steps_);
  archive("rng", rng_);
  serialize_scores(archive);
  const bool is_playing = archive.restores() ? env_steps_ > 0 : resets_.empty();
  if (!is_playing || !envs_.serialize(archive.under("envs"))) return false;
  serialize_all(archive.under("running"), running_);
  archive("observations", observations_);
  archive("first", first_);
  resets_.clear();
  return true;
}

void Collector::step(BatchPolicy& policy) {
  collect([&] { play([&] { return choose(policy); }); });
}

void Collector::step_at_random() {
  collect([&] { play([&] { return Turn{.actions = units_.random(observations_, rng_)}; }); });
}

void Collector::start(BatchPolicy& policy, int64_t count, std::function<bool()> interrupted) {
  interrupted_ = std::move(interrupted);
  playing_ = std::async(std::launch::async, [this, &policy, count] {
    nn::work_alone();
    // The learners of a group cannot agree on an early end from here, and must stay in step.
    const auto is_wanted = [&] { return !abandoned_ && (group_.size() > 1 || !interrupted_()); };
    for (int64_t i = 0; i < count && is_wanted(); ++i) play([&] { return choose(policy); });
  });
}

void Collector::finish() {
  if (!playing_.valid()) return;
  collect([&] {
    // A caller may learn of an interruption only on its own thread.
    while (playing_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
      interrupted_();
    playing_.get();
  });
}

Collector::Turn Collector::choose(BatchPolicy& policy) const {
  Turn turn{.actions = policy.act(observations_, first_)};
  if (note_) turn.states = policy.states();
  return turn;
}

void Collector::play(const std::function<Turn()>& choose) {
  start_episodes();
  Turn turn = choose();
  EnvPool::Values sent;
  for (int64_t i = 0; i < envs_.size(); ++i) sent[i] = units_.to_env(get_row(turn.actions, i));
  turn.steps = envs_.step(sent);
  for (int64_t i = 0; i < envs_.size(); ++i) {
    const auto step = turn.steps.find(i);
    if (step == turn.steps.end() || step->second.ends_episode()) {
      resets_[i] = std::nullopt;
    } else {
      put_row(observations_, i, step->second.observation);
      first_.values<bool>()[i] = false;
    }
  }
  events_.emplace_back(std::move(turn));
  start_episodes();
}

void Collector::start_episodes() {
  if (resets_.empty()) return;
  Starts starts = envs_.reset(std::exchange(resets_, {}));
  for (const auto& [i, observation] : starts) {
    put_row(observations_, i, observation);
    first_.values<bool>()[i] = true;
  }
  events_.emplace_back(std::move(starts));
}

void Collector::collect(const std::function<void()>& work) {
  EpisodeScores ended;
  group_.on_all([&] {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    is_storing_ = true;
    for (auto& event : std::exchange(events_, {}))
      std::visit([&](auto& happened) { store(happened, ended); }, event);
    is_storing_ = false;
    if (failure) std::rethrow_exception(failure);
  });
  for (const EpisodeScore& score : pooled(std::move(ended), group_)) {
    ++episodes_;
    latest_.push_back(score);
    while (std::ssize(latest_) > window_) latest_.pop_front();
  }
}

void Collector::store(const Starts& starts, EpisodeScores& /*ended*/) {
  for (const auto& [i, observation] : starts) {
    replay_.start_episode(i, observation);
    running_[i] = {};
  }
}

void Collector::store(Turn& turn, EpisodeScores& ended) {
  // A step that was lost in a restart counts too, so that all iterations are alike.
  env_steps_ += all_envs_;
  if (turn.states) note_(*turn.states);
  latest_steps_ = std::move(turn.steps);
  for (const auto& [i, step] : latest_steps_) {
    replay_.append(i, get_row(turn.actions, i), step);
    running_[i].add(step);
    if (step.ends_episode()) ended.push_back(running_[i]);
  }
}

Scalars Collector::scores() const {
  Scalars scores = mean_info(latest_);
  if (const auto mean = mean_return()) scores["episode_return_mean"] = *mean;
  for (const EpisodeScore& episode : latest_) {
    scores["episode_len_mean"] +=
        static_cast<double>(episode.length) / static_cast<double>(latest_.size());
  }
  return scores;
}

}  // namespace reverie
