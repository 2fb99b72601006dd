#include "env/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "core/stopwatch.h"
#include "env/pool.h"

namespace reverie {
namespace {

constexpr int kChildSocket = 3;
constexpr double kSecondsToClose = 10;
constexpr double kSecondsBeforeCancelling = 2;  // A step that is nearly done may finish.

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& defaults) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  for (const std::string& entry : defaults) {
    if (std::getenv(entry.substr(0, entry.find('=')).c_str()) == nullptr) {
      variables.push_back(entry);
    }
  }
  return variables;
}

}  // namespace

Process::Process(const std::vector<std::string>& command,
                 const std::vector<std::string>& defaults) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], kChildSocket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const std::vector<std::string> variables = environment_with(defaults);
  const int error = posix_spawnp(&pid_, command.at(0).c_str(), &files, &attributes,
                                 pointers_to(command).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  socket_ = ends[0];
  if (error != 0) {
    close(socket_);
    throw std::system_error(error, std::generic_category());
  }
}

Process::~Process() {
  hang_up();
  if (!idle_) kill(pid_, SIGTERM);
  ending(idle_ ? kSecondsToClose : kSecondsBeforeCancelling);
  // It has not been reaped yet, so its number still names its group.
  kill(-pid_, SIGKILL);
  close(socket_);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::hang_up() const { shutdown(socket_, SHUT_WR); }

std::string Process::ending(double seconds) const {
  for (const Stopwatch clock;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
    if (info.si_pid != 0) {
      return info.si_code == CLD_EXITED ? "exited with status " + std::to_string(info.si_status)
                                        : std::string("died: ") + strsignal(info.si_status);
    }
    if (clock.seconds() >= seconds) return "";
  }
}

void Process::transfer(char* data, size_t size, bool sending, const Patience& patience) {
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

    // The socket stays open if the process has forked, so its death is checked as well.
    if (const std::string how = ending(closed ? 1 : 0); closed || !how.empty()) {
      throw ProcessLost(how.empty() ? "closed its socket" : how);
    }
    if (clock.seconds() > kSecondsBeforeCancelling && patience.cancelled()) throw Cancelled();
    if (clock.seconds() > patience.seconds) {
      throw ProcessLost(fmt::format("did not answer in {:g} s", patience.seconds));
    }
  }
  idle_ = !sending;
}

void Process::send(std::string_view message, const Patience& patience) {
  const uint64_t length = message.size();
  std::string framed(reinterpret_cast<const char*>(&length), sizeof(length));
  framed += message;
  transfer(framed.data(), framed.size(), true, patience);
}

std::string Process::receive(const Patience& patience) {
  uint64_t length = 0;
  transfer(reinterpret_cast<char*>(&length), sizeof(length), false, patience);
  std::string message(length, '\0');
  transfer(message.data(), message.size(), false, patience);
  return message;
}

}  // namespace reverie
