#include "api/result.h"

#include <atomic>
#include <csignal>

#include "base/errors.h"

namespace reverie {
namespace {

std::atomic<int> received_signal = 0;

/// Keeps only the message's first line, because libtorch appends a stack trace.
Result failure(std::string_view message, int status) {
  return {.error = std::string(message.substr(0, message.find('\n'))), .exit_status = status};
}

}  // namespace

std::function<bool()> catch_signals() {
  const auto note = [](int number) { received_signal = number; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe loses the progress lines, but not the run.
  std::signal(SIGXFSZ, SIG_IGN);  // Exceeding a file size limit then fails as a full disk does.
  return [] { return received_signal != 0; };
}

int caught_signal() { return received_signal; }

int signal_status() { return received_signal == 0 ? 0 : 128 + received_signal; }

Result result_or_error(const std::function<Result()>& command) try {
  return command();
} catch (const Cancelled&) {  // Before there was anything to save.
  return {.json = {{"stopped_by", "signal"}}, .exit_status = signal_status()};
} catch (const InputError& error) {
  return failure(error.what(), kWrongInput);
} catch (const std::bad_alloc&) {
  return failure("out of memory", kFailed);
} catch (const std::exception& error) {
  return failure(error.what(), kFailed);
}

}  // namespace reverie
