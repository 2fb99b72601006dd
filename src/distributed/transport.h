#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reverie {

/// What a group needs of MPI. Every rank must make the same calls in the same order.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int64_t rank() const = 0;
  virtual int64_t size() const = 0;
  /// Every rank's bytes, in the ranks' order.
  virtual std::vector<std::string> gather(std::string_view own) = 0;
  /// In place, and to the same bits on every rank.
  virtual void sum(std::span<float> values) = 0;

  /// Whether all ranks call this within `seconds`. Unlike the rest, it may be called out of turn.
  virtual bool all_arrive(double seconds) = 0;
  /// Ends every rank.
  [[noreturn]] virtual void abort(int status) = 0;
};

}  // namespace reverie
