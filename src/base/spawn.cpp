#include "base/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ranges>
#include <system_error>
#include <thread>

#include "base/stopwatch.h"
#include "base/text.h"

namespace reverie {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& defaults) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!starts_with_any(*entry,
                         {"PMI_", "PMIX_", "OMPI_COMM_", "MPI_LOCAL", "REVERIE_SUPERVISOR"})) {
      variables.emplace_back(*entry);
    }
  }
  for (const std::string& entry : defaults) {
    if (std::getenv(entry.substr(0, entry.find('=')).c_str()) == nullptr) {
      variables.push_back(entry);
    }
  }
  return variables;
}

}  // namespace

pid_t spawn(const std::vector<std::string>& command, const SpawnOptions& options) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const auto& [theirs, ours] : std::views::reverse(options.descriptors)) {
    posix_spawn_file_actions_adddup2(&files, ours, theirs);
  }
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const std::vector<std::string> variables = environment_with(options.defaults);
  const int error = posix_spawnp(&child, command.at(0).c_str(), &files, &attributes,
                                 pointers_to(command).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return child;
}

std::string ending_of(pid_t child, double seconds) {
  for (const Stopwatch clock;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    siginfo_t info{};
    if (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
    if (info.si_pid != 0) {
      return info.si_code == CLD_EXITED ? "exited with status " + std::to_string(info.si_status)
                                        : std::string("died: ") + strsignal(info.si_status);
    }
    if (clock.seconds() >= seconds) return "";
  }
}

void end_group(pid_t child) {
  kill(-child, SIGKILL);  // The child is not reaped yet, so its pid still names its group.
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace reverie
