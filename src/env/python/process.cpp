#include "env/python/process.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "base/spawn.h"
#include "base/stopwatch.h"
#include "env/pool.h"

namespace reverie {
namespace {

constexpr int kChildSocket = 3;
constexpr double kSecondsToClose = 10;
constexpr double kSecondsBeforeCancelling = 2;  // A step that is nearly done may finish.

}  // namespace

Process::Process(const std::vector<std::string>& command,
                 const std::vector<std::string>& defaults) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  socket_ = ends[0];
  try {
    pid_ =
        spawn(command, {.defaults = defaults,
                        .descriptors = {{kChildSocket, ends[1]}, {STDOUT_FILENO, STDERR_FILENO}}});
  } catch (const std::system_error&) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);
}

Process::~Process() {
  hang_up();
  if (!idle_) kill(pid_, SIGTERM);
  ending_of(pid_, idle_ ? kSecondsToClose : kSecondsBeforeCancelling);
  end_group(pid_);
  close(socket_);
}

void Process::hang_up() const { shutdown(socket_, SHUT_WR); }

void Process::transfer(char* data, size_t size, bool sending, const Timeout& timeout) {
  idle_ = false;
  for (const Stopwatch clock; size > 0;) {
    const ssize_t moved = sending ? ::send(socket_, data, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                                  : recv(socket_, data, size, MSG_DONTWAIT);
    if (moved > 0) {
      data += moved;
      size -= moved;
      continue;
    }
    const bool closed = moved == 0 || (errno != EAGAIN && errno != EINTR);
    pollfd wait{.fd = socket_, .events = static_cast<short>(sending ? POLLOUT : POLLIN)};
    if (!closed && poll(&wait, 1, /*milliseconds=*/100) > 0) continue;

    // Also check whether the process has died: the socket stays open if the process has forked.
    if (const std::string how = ending_of(pid_, closed ? 1 : 0); closed || !how.empty()) {
      throw ProcessLost(how.empty() ? "closed its socket" : how);
    }
    if (clock.seconds() > kSecondsBeforeCancelling && timeout.cancelled()) throw Cancelled();
    if (clock.seconds() > timeout.seconds) {
      throw ProcessLost(fmt::format("did not answer in {:g} s", timeout.seconds));
    }
  }
  idle_ = !sending;
}

void Process::send(std::string_view message, const Timeout& timeout) {
  const uint64_t length = message.size();
  std::string framed(reinterpret_cast<const char*>(&length), sizeof(length));
  framed += message;
  transfer(framed.data(), framed.size(), true, timeout);
}

std::string Process::receive(const Timeout& timeout) {
  uint64_t length = 0;
  transfer(reinterpret_cast<char*>(&length), sizeof(length), false, timeout);
  std::string message(length, '\0');
  transfer(message.data(), message.size(), false, timeout);
  return message;
}

}  // namespace reverie
