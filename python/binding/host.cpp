#include "binding/host.h"

#include <unistd.h>

#include <thread>

#include "deploy/policy_file.h"
#include "env/python/pool.h"

namespace reverie::python {
namespace {

constexpr double kSecondsBetweenSignalChecks = 0.02;

std::atomic<bool> is_ending = false;
int64_t calls_under_way = 0;  // Guarded by the GIL.
thread_local int64_t own_calls = 0;
pid_t process = 0;
unsigned long main_thread = 0;

bool is_main_thread() { return PyThread_get_thread_ident() == main_thread; }

/// Wraps a Python object so that any thread can release it: the deleter takes the GIL.
std::shared_ptr<py::object> shared(py::object object) {
  return {new py::object(std::move(object)), [](const py::object* held) {
            const py::gil_scoped_acquire lock;
            delete held;
          }};
}

/// A channel to a Worker from _worker/serving.py that runs in this process. An exception from the
/// Worker interrupts the current call.
class InProcess final : public Channel {
 public:
  InProcess(const py::object& env, SharedInterruption interruption)
      : interruption_(std::move(interruption)) {
    call([&] { worker_ = shared(env.attr("connect")()); });
  }

  // Taking the GIL throws only if pybind11 has never been set up.
  // NOLINTNEXTLINE(bugprone-exception-escape)
  ~InProcess() override {
    const py::gil_scoped_acquire lock;
    try {
      worker_->attr("close")();
    } catch (py::error_already_set& error) {
      error.discard_as_unraisable("closing an environment");
    }
  }

  InProcess(const InProcess&) = delete;
  InProcess& operator=(const InProcess&) = delete;

  void send(std::string_view message, const Timeout& /*timeout*/) override {
    call([&] { reply_ = py::bytes(worker_->attr("answer")(py::bytes(message))); });
  }

  std::string receive(const Timeout& /*timeout*/) override { return std::move(reply_); }

 private:
  void call(const std::function<void()>& work) const {
    const py::gil_scoped_acquire lock;
    try {
      work();
    } catch (py::error_already_set& error) {
      interruption_->hold(std::move(error));
      throw Cancelled();
    }
  }

  SharedInterruption interruption_;
  std::shared_ptr<py::object> worker_;
  std::string reply_;
};

/// Sets a Python exception. Invalid UTF-8 is escaped, since a message may quote bytes from a file.
void raise(PyObject* type, std::string_view message) {
  const py::object text = py::bytes(message).attr("decode")("utf-8", "backslashreplace");
  PyErr_SetObject(type, py::module_::import("reverie._values").attr("for_python")(text).ptr());
}

void translate(std::exception_ptr failure) {
  try {
    std::rethrow_exception(std::move(failure));
  } catch (const py::builtin_exception&) {
    throw;
  } catch (const py::error_already_set&) {
    throw;
  } catch (const BadInput& error) {
    raise(py::module_::import("reverie._values").attr("BadInput").ptr(), error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    const std::string_view message = error.what();  // libtorch appends a stack trace.
    raise(PyExc_RuntimeError, message.substr(0, message.find('\n')));
  }
}

void shut_down() {
  is_ending = true;
  while (calls_under_way > own_calls && getpid() == process) {  // A fork has no other threads.
    const py::gil_scoped_release unlock;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace

bool Interruption::operator()() {
  static Stopwatch since_check;  // Only the main thread uses it.
  if (!holds_ && is_main_thread() && since_check.seconds() > kSecondsBetweenSignalChecks) {
    const py::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) hold({});
    since_check = {};
  }
  return holds_ || (is_ending && !is_main_thread());
}

void Interruption::hold(py::error_already_set error) {
  if (!error_) error_ = std::move(error);
  holds_ = true;
}

void Interruption::raise_held() {
  holds_ = false;
  if (auto error = std::exchange(error_, std::nullopt))
    throw py::error_already_set(std::move(*error));
}

void run_released(Interruption& interruption, const std::function<void()>& work) {
  if (is_ending && !is_main_thread() && own_calls == 0) {
    PyErr_SetNone(PyExc_SystemExit);  // SystemExit ends a thread quietly.
    throw py::error_already_set();
  }
  std::exception_ptr failure;
  ++calls_under_way;
  ++own_calls;
  try {
    const py::gil_scoped_release unlock;
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  --calls_under_way;
  --own_calls;
  interruption.raise_held();
  if (failure) std::rethrow_exception(failure);
}

EnvChoice env_choice(const py::object& env, const SharedInterruption& interruption) {
  if (env.is_none()) return {};
  if (py::isinstance<py::str>(env)) return {.name = env.cast<std::string>()};
  const auto connect = [maker = shared(env), interruption] {
    return std::make_unique<InProcess>(*maker, interruption);
  };
  const auto label = env.attr("label").cast<std::string>();
  const auto pickle = [maker = shared(env), label] {
    const py::gil_scoped_acquire lock;
    try {
      return maker->attr("pickled")().cast<std::string>();
    } catch (const py::error_already_set& error) {
      throw InputError("{} cannot be pickled for other processes: {}", label,
                       std::string(py::str(error.value())));
    }
  };
  return {.name = label, .given = given_gymnasium(connect, pickle)};
}

std::optional<Mode> mode_of(const ModeName& name) {
  return name ? std::optional(deploy::mode_named("mode", *name)) : std::nullopt;
}

void start_up() {
  process = getpid();
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  py::register_local_exception_translator(translate);
  py::module_::import("atexit").attr("register")(py::cpp_function(shut_down));
}

}  // namespace reverie::python
