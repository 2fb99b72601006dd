#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reverie {

/// The MPI operations that LearnerGroup needs. Every rank must make the same calls in the same
/// order.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int64_t rank() const = 0;
  virtual int64_t size() const = 0;
  /// Returns every rank's bytes, in rank order.
  virtual std::vector<std::string> gather(std::string_view own) = 0;
  /// Sums over the ranks in place. The result is bit-identical on every rank.
  virtual void sum(std::span<float> values) = 0;

  /// Returns whether all ranks call this within `seconds`. Unlike the other calls, it may come at
  /// any point.
  virtual bool all_arrive(double seconds) = 0;
  /// Ends every rank.
  [[noreturn]] virtual void abort(int status) = 0;
};

}  // namespace reverie
