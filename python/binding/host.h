#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <functional>

#include "base/stopwatch.h"
#include "env/pool.h"

/// Support for running inside the Python interpreter: the GIL, signals, objects and shutdown.
namespace reverie::python {

namespace py = pybind11;

/// Holds a Python exception, such as KeyboardInterrupt, until the C++ work has stopped and saved.
class Interruption {
 public:
  /// Returns whether work should stop. On the main thread, it also runs Python's signal handlers.
  bool operator()();
  /// These two need the GIL.
  void hold(py::error_already_set error);
  void raise_held();

 private:
  std::atomic<bool> holds_ = false;
  std::optional<py::error_already_set> error_;
};

using SharedInterruption = std::shared_ptr<Interruption>;

/// Runs `work` with the GIL released. Then raises the exception that interrupted it, if any.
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

/// Runs work that cannot be interrupted, with the GIL released.
auto released(const auto& work) {
  Interruption none;
  return released(none, work);
}

/// Converts None, a name, or a GivenEnv from _given.py.
EnvChoice env_choice(const py::object& env, const SharedInterruption& interruption);

using ModeName = std::optional<std::string>;
std::optional<Mode> mode_of(const ModeName& name);

/// Installs the translation of our exceptions to Python's, and an exit hook. Call it at import. The
/// hook interrupts and waits for all threads that are in our code, because such a thread would
/// abort the process when the interpreter shuts down.
void start_up();

}  // namespace reverie::python
