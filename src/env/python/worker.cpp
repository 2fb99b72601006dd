// The protocol. A request starts with a letter, and a reply with a status byte; a reply that is
// not kDone holds a message. Arrays are raw bytes, leaf by leaf in the order of their keys, and
// each leaf has a row for every copy that the message is about.
//
//   request                                       reply
//   O, JSON settings                              JSON: each environment's description
//   R, for each copy: flag, u64 seed              steps
//   S, for each copy: flag; then the actions      steps
//   V                                             i64 height and width, and the first's picture
//   G, f32 achieved goals, as many desired ones   f32 reward of each pair
//
// Steps are a u64 count; for each copy that answers, its i64 number, f64 reward and an Outcome's
// four bools; the observations; and if there are any, JSON of infos and of executed actions.
#include "env/python/worker.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "base/installation.h"
#include "config/config_io.h"
#include "spaces/fields.h"
#include "spaces/goals.h"

namespace reverie {
namespace {

enum Status : char { kDone, kWrongInput, kFailed };
constexpr char kSkip = 0;  // The values of a copy's flag.
constexpr char kGo = 1;
constexpr char kSeeded = 2;

constexpr std::string_view kReply = "a worker's reply";
constexpr double kOpeningTimeouts = 5;  // Imports and simulators are slow to load.

struct Source {
  std::string_view name;
  std::string_view text;
};

/// The boot script, then the modules, each after the modules that it imports.
constexpr auto kSources = std::to_array<Source>({
#include "worker.inc"
});

bool has_vector_goals(const Space& space) {
  return std::ranges::all_of(std::array{kAchievedGoal, kDesiredGoal}, [&](const char* key) {
    return space.contains(key) && space.at(key) == Field::vector(space.at(key).width());
  });
}

void append(std::string& request, const Array& array) {
  request.append(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size());
}

void fill(Array& array, Cursor& in) {
  std::ranges::copy(std::as_bytes(std::span(in.take(array.bytes().size()))), array.bytes().begin());
}

}  // namespace

std::unique_ptr<Channel> start_python(const Config& config, const PoolOptions& options) {
  const std::string python = config.python.value_or(default_python());
  std::unique_ptr<Channel> process;
  try {
    process = std::make_unique<Process>(
        std::vector<std::string>{python, "-u", "-c", std::string(kSources[0].text)},
        std::vector<std::string>{"OMP_NUM_THREADS=1"});  // The workers share the cores already.
  } catch (const std::system_error& error) {
    throw InputError("cannot start '{}' for the environment: {}; set python=PATH", python,
                     error.code().message());
  }
  Json modules;
  for (const auto& [name, text] : std::span(kSources).subspan(1)) modules[name] = text;
  process->send(modules.dump(), {.seconds = kOpeningTimeouts * config.env_timeout_seconds,
                                 .cancelled = options.cancelled});
  return process;
}

Worker::Worker(const Config& config, const PoolOptions& options, Slice share,
               std::unique_ptr<Channel> channel)
    : config_(config), options_(options), share_(share), channel_(std::move(channel)) {
  Json setup = config_to_json(config);
  setup["first"] = options.first + share.first;
  setup["count"] = share.count;
  setup["copies"] = std::max(config.num_envs, options.size);
  setup["size"] = options.size;
  setup["pickled"] = options.pickled;
  setup["renders"] = options.renders;
  setup["wants_hindsight"] = config.wants_hindsight();
  check_utf8("env", config.env);
  channel_->send("O" + lossy_dump(setup), timeout(kOpeningTimeouts));
}

const EnvDescription& Worker::finish_opening() {
  const Json copies = Json::parse(reply(kOpeningTimeouts));
  const Json& first = copies.at(0);
  for (const Json& copy : copies) {
    if (copy.at("layouts") != first["layouts"] || copy.at("time_limit") != first["time_limit"])
      throw InputError("the copies of {} have different spaces or time limits", config_.env);
  }
  description_ = {.solved_return = unless_null<double>(first.at("solved_return")),
                  .layouts = first.at("layouts"),
                  .time_limit = unless_null<int64_t>(first.at("time_limit")),
                  .identity = first.at("identity"),
                  .reward_normalizer = first.at("reward_normalizer"),
                  .code = unless_null<int64_t>(first.at("code")),
                  .goal_fault = unless_null<std::string>(first.at("goal_fault")),
                  .is_batched = !first.at("batch").is_null()};
  if (description_.is_batched) share_.count = first["batch"];
  if (first.at("frames_per_second").is_number())
    description_.frames_per_second = first["frames_per_second"];
  choose_readings(description_.layouts.observation, config_.obs_keys, config_.least_image_values);
  read_ = without_ignored(description_.layouts);
  description_.spaces = spaces_of(
      {.observation = read_.observation, .action = bounded(read_.action, config_.action_bounds)});
  for (const auto& [key, leaf] : description_.layouts.observation) {
    const std::string name = first.at("names").at(key);
    description_.readings[key] =
        leaf.reading == "ignore" ? "left out" : name + " as " + leaf.reading;
    if (leaf.reading != "ignore") sent_[key] = dtype_named(first.at("sent").at(key));
  }
  if (description_.scores_goals() && !has_vector_goals(description_.spaces.observation))
    description_.goal_fault = "the goals are not both read as vectors";
  if (description_.scores_goals() && config_.control_rate)
    description_.goal_fault = "control_rate keeps the environment busy";
  if (description_.scores_goals() && config_.sampling_parallel)
    description_.goal_fault = "sampling_parallel_to_training keeps the environment busy";
  return description_;
}

bool Worker::start_reset(const EnvPool::Resets& resets) {
  constexpr size_t kEach = 1 + sizeof(uint64_t);
  std::string request = "R" + std::string(kEach * share_.count, kSkip);
  const auto own = std::ranges::subrange(resets.lower_bound(share_.first),
                                         resets.lower_bound(share_.first + share_.count));
  for (const auto& [i, seed] : own) {
    char* const entry = &request[1 + kEach * (i - share_.first)];
    entry[0] = seed ? kSeeded : kGo;
    if (seed) std::memcpy(&entry[1], &*seed, sizeof(*seed));
  }
  if (!own.empty()) channel_->send(request, timeout());
  return !own.empty();
}

void Worker::start_step(const Shape& copies, const Arrays& actions) {
  std::string request = "S" + std::string(share_.count, kSkip);
  for (const int64_t i : copies) request[1 + i - share_.first] = kGo;
  for (const auto& [key, array] : from_fields(read_.action, actions)) append(request, array);
  channel_->send(request, timeout());
}

Steps Worker::finish() {
  const std::string bytes = reply();
  Cursor in(bytes, kReply);
  Steps steps;
  for (uint64_t left = in.little_endian(8); left > 0; --left) {
    steps.copies.push_back(share_.first + static_cast<int64_t>(in.little_endian(8)));
    steps.outcomes.push_back({.reward = std::bit_cast<double>(in.little_endian(8)),
                              .first = in.byte() != 0,
                              .terminated = in.byte() != 0,
                              .truncated = in.byte() != 0,
                              .unseen = in.byte() != 0});
  }
  if (steps.copies.empty()) return steps;
  Arrays leaves;
  for (const auto& [key, dtype] : sent_)
    fill(leaves[key] = Array(dtype, stacked(steps.size(), read_.observation.at(key).shape)), in);
  steps.observation = to_fields(read_.observation, leaves);
  if (const std::string_view notes = in.take(in.little_endian(8)); !notes.empty())
    read_notes(notes, steps);
  return steps;
}

void Worker::read_notes(std::string_view text, Steps& steps) const {
  const Json notes = Json::parse(text);
  for (const Json& info : notes.at("infos"))
    info[1].get_to(steps.infos[share_.first + info[0].get<int64_t>()]);
  for (const Json& action : notes.at("executed")) {
    Arrays leaves;
    for (const auto& [key, leaf] : read_.action)
      (leaves[key] = Array::doubles(action[1].at(key))).reshape(stacked(1, leaf.shape));
    steps.executed[share_.first + action[0].get<int64_t>()] =
        get_row(to_fields(read_.action, leaves), 0);
  }
}

std::optional<Array> Worker::render() {
  channel_->send("V", timeout());
  const std::string bytes = reply();
  Cursor in(bytes, kReply);
  const auto side = [&] { return static_cast<int64_t>(in.little_endian(8)); };
  Array picture(DType::kUint8, {side(), side(), 3});
  fill(picture, in);
  return picture.size() > 0 ? std::optional(picture) : std::nullopt;
}

Array Worker::goal_rewards(const Array& achieved, const Array& desired) {
  std::string request = "G";
  append(request, achieved);
  append(request, desired);
  channel_->send(request, timeout());
  const std::string bytes = reply();
  Cursor in(bytes, kReply);
  Array rewards(DType::kFloat32, {achieved.rows()});
  fill(rewards, in);
  return rewards;
}

Channel::Timeout Worker::timeout(double factor) const {
  const int64_t calls = description_.is_batched ? 1 : share_.count;
  return {.seconds = factor * static_cast<double>(calls) * config_.env_timeout_seconds,
          .cancelled = options_.cancelled};
}

std::string Worker::reply(double timeout_factor) {
  std::string message = channel_->receive(timeout(timeout_factor));
  const char status = message.at(0);
  message.erase(0, 1);
  if (status == kWrongInput) throw InputError("{}", message);
  if (status != kDone) throw std::runtime_error(config_.env + ", " + message);
  return message;
}

}  // namespace reverie
