// Each learner connects to the supervisor's socket and receives a descriptor for its standard
// error. It sends a line with its rank, and later its report. A closed connection means that it has
// ended.
#include "distributed/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

#include "base/errors.h"
#include "base/spawn.h"
#include "base/text.h"

namespace reverie {
namespace {

constexpr const char* kAddressVariable = "REVERIE_SUPERVISOR";
constexpr double kSecondsToWindDown = 10;

int checked(int result) {
  if (result >= 0) return result;
  throw std::system_error(errno, std::generic_category(), "cannot connect the learners");
}

/// A one-byte message with room for a descriptor.
struct Envelope {
  char byte = 0;
  iovec body{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> room{};
  msghdr message{.msg_iov = &body,
                 .msg_iovlen = 1,
                 .msg_control = room.data(),
                 .msg_controllen = sizeof(room)};

  cmsghdr* header() { return reinterpret_cast<cmsghdr*>(room.data()); }
};

void send_descriptor(int socket, int descriptor) {
  Envelope envelope;
  *envelope.header() = {
      .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(envelope.header()), &descriptor, sizeof(int));
  sendmsg(socket, &envelope.message, MSG_NOSIGNAL);
}

int receive_descriptor(int socket) {
  Envelope envelope;
  if (recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC) != 1) std::_Exit(1);
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(envelope.header()), sizeof(int));
  return descriptor;
}

class Supervisor {
 public:
  Supervisor(const std::vector<std::string>& command, int64_t learners, bool is_quiet)
      : messages_(is_quiet ? checked(::open("/dev/null", O_WRONLY | O_CLOEXEC)) : STDERR_FILENO) {
    // Binding with no name picks a free one, outside the file system.
    sockaddr_un address{.sun_family = AF_UNIX};
    socklen_t length = sizeof(address);
    checked(bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof(sa_family_t)));
    checked(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &length));
    checked(listen(listener_, SOMAXCONN));

    const std::string program =
        std::filesystem::exists(REVERIE_MPIEXEC) ? REVERIE_MPIEXEC : "mpiexec";
    std::vector<std::string> words = {program, "-n", std::to_string(learners), "env",
                                      fmt::format("{}={}", kAddressVariable, &address.sun_path[1])};
    words.insert(words.end(), command.begin(), command.end());
    try {
      launcher_ = spawn(words, {.defaults = on_this_machine(),
                                .descriptors = {{STDOUT_FILENO, log_}, {STDERR_FILENO, log_}}});
    } catch (const std::system_error& error) {
      throw InputError("num_learners: cannot start mpiexec: {}; install MPICH",
                       error.code().message());
    }
  }

  ~Supervisor() {
    for (const Learner& learner : learners_) close(learner.socket);  // This makes them exit.
    ending_of(launcher_, kSecondsToWindDown);
    end_group(launcher_);
    close(listener_);
    close(log_);
    if (messages_ != STDERR_FILENO) close(messages_);
  }
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  std::string run(const std::function<int()>& signal) {
    for (;;) {
      std::vector<pollfd> waits = {{.fd = listener_, .events = POLLIN}};
      for (const Learner& learner : learners_)
        waits.push_back({.fd = learner.socket, .events = POLLIN});
      const bool is_quiet = poll(waits.data(), waits.size(), /*milliseconds=*/100) == 0;
      for (size_t i = 0; Learner& learner : learners_) {
        if (waits[++i].revents != 0 && !learner.listen()) return learner.report();
        if (signal() != 0 && !std::exchange(learner.signalled, true))
          kill(learner.process, signal());
      }
      if (waits[0].revents != 0) admit();
      if (const std::string how = ending_of(launcher_, 0); is_quiet && !how.empty()) {
        throw std::runtime_error(fmt::format("mpiexec {}: {}", how, launcher_log()));
      }
    }
  }

 private:
  struct Learner {
    int socket;
    pid_t process;
    std::string said;
    bool signalled = false;

    /// Reads from the learner, and returns false once it has ended.
    bool listen() {
      std::array<char, 4096> buffer{};
      const ssize_t count = read(socket, buffer.data(), buffer.size());
      if (count > 0) said.append(buffer.data(), count);
      return count > 0 || (count < 0 && errno == EINTR);
    }

    std::string report() const {
      const std::string rank = said.substr(0, said.find('\n'));
      if (said.size() > rank.size() + 1) return said.substr(rank.size() + 1);
      throw std::runtime_error(
          fmt::format("learner {} (process {}) was killed or crashed, so the others were stopped; "
                      "`reverie resume` continues from the last checkpoint",
                      rank, process));
    }
  };

  /// Returns variables that restrict MPICH to shared memory and loopback, and make it ignore Slurm.
  static std::vector<std::string> on_this_machine() {
    return {"HYDRA_LAUNCHER=fork", "HYDRA_RMK=user", "HYDRA_IFACE=lo", "UCX_TLS=self,sm",
            "FI_TCP_IFACE=lo"};
  }

  void admit() {
    const int socket = checked(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer{};
    socklen_t length = sizeof(peer);
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0 || peer.uid != geteuid()) {
      close(socket);
      return;
    }
    send_descriptor(socket, messages_);
    learners_.push_back({.socket = socket, .process = peer.pid});
  }

  std::string launcher_log() const {
    std::array<char, 400> start{};
    return pread(log_, start.data(), start.size() - 1, 0) > 0
               ? std::string(trim(start.data(), " =\n"))
               : "it gave no reason";
  }

  int listener_ = checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  int log_ = checked(memfd_create("mpiexec", MFD_CLOEXEC));
  int messages_;
  pid_t launcher_ = 0;
  std::vector<Learner> learners_;
};

}  // namespace

std::string supervise(const std::vector<std::string>& command, int64_t learners,
                      const std::function<int()>& signal, bool is_quiet) {
  return Supervisor(command, learners, is_quiet).run(signal);
}

std::optional<SupervisorLine> SupervisorLine::open() {
  const char* const name = std::getenv(kAddressVariable);
  if (name == nullptr) return std::nullopt;
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length =
      std::string_view(name).copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
  const int line = checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  checked(connect(line, reinterpret_cast<sockaddr*>(&address), sizeof(sa_family_t) + 1 + length));
  dup2(receive_descriptor(line), STDERR_FILENO);
  std::thread([line] {
    pollfd hang_up{.fd = line, .events = POLLIN};
    while (poll(&hang_up, 1, -1) <= 0) {
    }
    std::_Exit(1);
  }).detach();

  const char* const rank = std::getenv("PMI_RANK");
  const SupervisorLine opened(line);
  opened.report(fmt::format("{}\n", rank == nullptr ? "?" : rank));
  return opened;
}

void SupervisorLine::report(const std::string& text) const {
  send(socket_, text.data(), text.size(), MSG_NOSIGNAL);
}

}  // namespace reverie
