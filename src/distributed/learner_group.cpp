#include "distributed/learner_group.h"

#include <algorithm>

#include "base/errors.h"
#include "base/machine.h"
#include "base/random.h"
#include "base/safetensors.h"

namespace reverie {
namespace {

/// Returns every learner's `values`, concatenated in rank order.
template <class T>
std::vector<T> gather_values(const LearnerGroup& group, const std::vector<T>& values) {
  const size_t bytes = values.size() * sizeof(T);
  std::vector<T> all(group.size() * values.size());
  auto* next = reinterpret_cast<char*>(all.data());
  for (const std::string& part :
       group.gather(std::string(reinterpret_cast<const char*>(values.data()), bytes))) {
    if (part.size() != bytes) throw std::logic_error("the learners are out of step");
    next = std::ranges::copy(part, next).out;
  }
  return all;
}

/// An exception is sent to the other learners as one of these kinds, followed by its message.
enum class Fault : char { kCancelled, kUnreadable, kInput, kOther };

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

Fault fault_of(const std::exception& error) {
  if (is<Cancelled>(error)) return Fault::kCancelled;
  if (is<Unreadable>(error)) return Fault::kUnreadable;
  return is<InputError>(error) ? Fault::kInput : Fault::kOther;
}

template <class Kind>
struct Shared : Kind, SharedFailure {
  using Kind::Kind;
};

[[noreturn]] void throw_as(Fault fault, const std::string& message) {
  switch (fault) {
    case Fault::kCancelled:
      throw Shared<Cancelled>();
    case Fault::kUnreadable:
      throw Shared<Unreadable>("{}", message);
    case Fault::kInput:
      throw Shared<InputError>("{}", message);
    default:
      throw Shared<std::runtime_error>(message);
  }
}

}  // namespace

LearnerGroup::LearnerGroup(std::shared_ptr<Transport> transport, const std::string& gpus)
    : transport_(std::move(transport)),
      rank_{.index = transport_->rank(), .of = transport_->size()},
      on_host_(rank_among(host_name()).of) {
  // A scheduler may give each learner its own cores and GPU, or make them all share one set.
  gpu_rank_ = rank_among(host_name() + "/" + gpus);
  const int64_t cores = usable_cores() / rank_among(host_name() + "/" + allowed_processors()).of;
  cores_each_ = std::max<int64_t>(1, std::ranges::min(gather_values(*this, std::vector{cores})));
}

LearnerGroup LearnerGroup::imagined(int64_t size) {
  LearnerGroup group;
  group.rank_.of = group.gpu_rank_.of = group.on_host_ = size;
  return group;
}

LearnerGroup::Rank LearnerGroup::rank_among(const std::string& shared) const {
  const std::vector<std::string> all = gather(shared);
  return {.index = std::count(all.begin(), all.begin() + rank(), shared),
          .of = std::ranges::count(all, shared)};
}

uint64_t LearnerGroup::own_seed(uint64_t seed) const {
  return is_main() ? seed : derive(derive(seed, Purpose::kLearners), rank());
}

int64_t LearnerGroup::cores_each() const {
  return cores_each_ > 0 ? cores_each_ : std::max<int64_t>(1, usable_cores() / size());
}

std::vector<std::string> LearnerGroup::gather(const std::string& own) const {
  if (size() == 1) return {own};
  if (!transport_) throw std::logic_error("these learners have not been started");
  return transport_->gather(own);
}

std::vector<Arrays> LearnerGroup::gather(Arrays own) const {
  std::vector<Arrays> all;
  if (size() == 1) {
    all.push_back(std::move(own));
    return all;
  }
  for (const std::string& bytes : gather(own.empty() ? "" : encode_safetensors(own))) {
    all.push_back(bytes.empty() ? Arrays() : decode_safetensors(bytes));
  }
  return all;
}

int64_t LearnerGroup::sum(int64_t own) const {
  if (size() == 1) return own;
  int64_t total = 0;
  for (const int64_t part : gather_values(*this, std::vector{own})) total += part;
  return total;
}

void LearnerGroup::average(std::span<float> values) const {
  if (size() == 1) return;
  const float share = 1 / static_cast<float>(size());
  for (float& value : values) value *= share;
  transport_->sum(values);
}

Scalars LearnerGroup::average(Scalars own) const {
  std::vector<double> values;
  for (const auto& [name, value] : own) values.push_back(value);
  const std::vector<double> all = gather_values(*this, values);
  // Average the differences from the main learner's value, so that equal values stay exact.
  for (size_t i = 0; auto& [name, mean] : own) {
    mean = all[i];
    for (size_t other = i + own.size(); other < all.size(); other += own.size()) {
      mean += (all[other] - all[i]) / static_cast<double>(size());
    }
    ++i;
  }
  return own;
}

void LearnerGroup::on_all(const std::function<void()>& work) const {
  if (size() == 1) return work();
  std::string own;
  try {
    work();
  } catch (const std::exception& error) {
    own = static_cast<char>(fault_of(error)) + with_real_paths(error.what());
  }
  for (int64_t rank = 0; const std::string& fault : gather(own)) {
    const std::string who = rank == 0 ? "" : fmt::format("learner {}: ", rank);
    if (!fault.empty()) throw_as(static_cast<Fault>(fault[0]), who + fault.substr(1));
    ++rank;
  }
}

}  // namespace reverie
