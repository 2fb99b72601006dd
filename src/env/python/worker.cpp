// The protocol. A request starts with a letter, and a reply with a status byte; a reply that is
// not kDone holds a message. Arrays are raw bytes, field by field in the order of their keys.
//
//   request                                          reply
//   O, JSON settings                                 JSON: each environment's description
//   R, for each environment: flag, u64 seed          for each that is not skipped: observation
//   S, for each: flag, and unless skipped an action  the same, each followed by f64 reward, two
//                                                    bools (terminated, truncated), and a u64
//                                                    length and JSON of the episode's info
//   V                                                i64 height and width, and the first's picture
#include "env/python/worker.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "base/installation.h"
#include "config/config_io.h"

namespace reverie {
namespace {

enum Status : char { kDone, kWrongInput, kFailed };
constexpr char kSkip = 0;  // The flags.
constexpr char kGo = 1;
constexpr char kSeeded = 2;

constexpr double kOpeningTimeouts = 5;  // Imports and simulators are slow to load.

struct Source {
  std::string_view name;
  std::string_view text;
};

/// The boot script, then the modules in the order that they import each other.
constexpr auto kSources = std::to_array<Source>({
#include "worker.inc"
});

class Reader {
 public:
  explicit Reader(std::string reply) : reply_(std::move(reply)) {}

  std::string_view take(size_t size) {
    if (size > reply_.size() - at_) throw std::runtime_error("a worker's reply is cut short");
    return std::string_view(reply_).substr(std::exchange(at_, at_ + size), size);
  }

  void fill(std::span<std::byte> bytes) {
    std::ranges::copy(std::as_bytes(std::span(take(bytes.size()))), bytes.begin());
  }

  template <class T>
  T number() {
    T value{};
    fill(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  Arrays value(const Space& space) {
    Arrays arrays;
    for (const auto& [key, field] : space) {
      fill(arrays.try_emplace(key, field.dtype, field.shape).first->second.bytes());
    }
    return arrays;
  }

 private:
  std::string reply_;
  size_t at_ = 0;
};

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
  setup["count"] = share.count;
  setup["renders"] = options.renders;
  if (!is_utf8(config.env))
    throw InputError("env: the path {} is not UTF-8", lossy_dump(config.env));
  channel_->send("O" + lossy_dump(setup), timeout(kOpeningTimeouts));
}

const EnvDescription& Worker::finish_opening() {
  const Json copies = Json::parse(reply(kOpeningTimeouts));
  const Json& first = copies.at(0);
  for (const Json& copy : copies) {
    if (copy.at("spaces") != first["spaces"] || copy.at("layouts") != first["layouts"])
      throw InputError("the copies of {} have different spaces", config_.env);
  }
  description_ = {.spaces = first.at("spaces"),
                  .readings = first.at("readings"),
                  .layouts = first.at("layouts"),
                  .identity = first.at("identity"),
                  .code = unless_null<int64_t>(first.at("code"))};
  if (first.at("time_limit").is_number())
    description_.time_limit = first["time_limit"].get<int64_t>();
  if (first.at("frames_per_second").is_number())
    description_.frames_per_second = first["frames_per_second"];
  if (first.at("solved_return").is_number()) {
    description_.solved_return = first["solved_return"].get<double>();
  }
  return description_;
}

void Worker::start(const EnvPool::Resets& resets) {
  std::string request = "R";
  for (int64_t i = share_.first; i < end(); ++i) {
    const auto reset = resets.find(i);
    const std::optional<uint64_t> seed = reset == resets.end() ? std::nullopt : reset->second;
    const uint64_t value = seed.value_or(0);
    request.push_back(reset == resets.end() ? kSkip : seed ? kSeeded : kGo);
    request.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  channel_->send(request, timeout());
}

void Worker::finish(const EnvPool::Resets& resets, EnvPool::Values& observations) {
  Reader reader(reply());
  for (int64_t i = share_.first; i < end(); ++i) {
    if (resets.contains(i)) observations[i] = reader.value(description_.spaces.observation);
  }
}

void Worker::start(const EnvPool::Values& actions) {
  std::string request = "S";
  for (int64_t i = share_.first; i < end(); ++i) {
    request.push_back(actions.contains(i) ? kGo : kSkip);
    if (!actions.contains(i)) continue;
    for (const auto& [key, array] : actions.at(i)) {
      request.append(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size());
    }
  }
  channel_->send(request, timeout());
}

void Worker::finish(const EnvPool::Values& actions, std::map<int64_t, Step>& steps) {
  Reader reader(reply());
  for (int64_t i = share_.first; i < end(); ++i) {
    if (!actions.contains(i)) continue;
    Step& step = steps[i] = {.observation = reader.value(description_.spaces.observation),
                             .reward = reader.number<double>(),
                             .terminated = reader.number<bool>(),
                             .truncated = reader.number<bool>()};
    const std::string_view info = reader.take(reader.number<uint64_t>());
    if (!info.empty()) Json::parse(info).get_to(step.info);
  }
}

std::optional<Array> Worker::render() {
  channel_->send("V", timeout());
  Reader reader(reply());
  Array picture(DType::kUint8, {reader.number<int64_t>(), reader.number<int64_t>(), 3});
  reader.fill(picture.bytes());
  return picture.size() > 0 ? std::optional(picture) : std::nullopt;
}

Channel::Timeout Worker::timeout(double factor) const {
  return {.seconds = factor * static_cast<double>(share_.count) * config_.env_timeout_seconds,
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
