#include "data/parallel_read.h"

#include <deque>
#include <future>

#include "base/errors.h"
#include "data/formats/formats.h"

namespace reverie::data {
namespace {

/// Wraps an earlier block's error while it propagates through the current reader, which would
/// otherwise add its own location to the message.
struct Passing {
  std::exception_ptr error;
};

}  // namespace

void ParallelRead::operator()(const std::vector<Path>& paths) const {
  std::deque<std::future<Block>> ahead;
  const auto use_until = [&](int64_t left) {
    for (; std::ssize(ahead) > left; ahead.pop_front()) use(ahead.front().get());
  };
  for (const Path& path : paths) {
    const auto submit = [&](ReadContext::Task task) {
      const auto decode = [this, task = std::move(task), &path] {
        Block block = task();
        block.source.file = block.source.file.empty() ? path : path / block.source.file;
        prepare(block);
        return block;
      };
      ahead.push_back(
          std::async(std::launch::async, [decode, &path] { return within(path, decode); }));
      try {
        use_until(threads);
      } catch (...) {
        throw Passing{std::current_exception()};  // NOLINT(bugprone-std-exception-baseclass)
      }
    };
    try {
      read_any(path, {.config = config, .submit = submit});
    } catch (const Passing& passing) {
      std::rethrow_exception(passing.error);
    } catch (const InputError& error) {
      use_until(0);
      throw InputError("{}: {}", path.string(), error.what());
    }
  }
  use_until(0);
}

}  // namespace reverie::data
