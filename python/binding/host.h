#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <functional>

#include "base/stopwatch.h"
#include "env/pool.h"

/// Living inside the interpreter: its lock, its signals, its objects and its end.
namespace reverie::python {

namespace py = pybind11;

/// Carries Python's exceptions, Ctrl-C among them, around work that must first wind down and save.
class Interruption {
 public:
  /// Whether work should stop. On the main thread, it also runs Python's signal handlers.
  bool operator()();
  /// Both need the interpreter's lock.
  void hold(py::error_already_set error);
  void raise_held();

 private:
  std::atomic<bool> holds_ = false;
  std::optional<py::error_already_set> error_;
};

using SharedInterruption = std::shared_ptr<Interruption>;

/// Runs `work` without the interpreter's lock, and then raises what interrupted it, if anything
/// did.
void run_released(Interruption& interruption, const std::function<void()>& work);

template <class Work>
auto released(Interruption& interruption, const Work& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    run_released(interruption, work);
  } else {
    std::optional<decltype(work())> result;
    run_released(interruption, [&] { result.emplace(work()); });
    return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access)
  }
}

/// For work that nothing interrupts.
auto released(const auto& work) {
  Interruption none;
  return released(none, work);
}

/// From None, a name, or a GivenEnv of _given.py.
EnvChoice env_choice(const py::object& env, const SharedInterruption& interruption);

using ModeName = std::optional<std::string>;
std::optional<Mode> mode_of(const ModeName& name);

/// Called at import. From then on our exceptions become Python's. A thread that is still in our
/// code when the interpreter ends would abort the process, so at exit all are interrupted and
/// waited for.
void start_up();

}  // namespace reverie::python
