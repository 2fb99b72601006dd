// reverie._deploy: the policy, which needs no libtorch. _deploy.pyi has its types.
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "binding/arrays.h"
#include "binding/host.h"
#include "deploy/runtime.h"

namespace reverie::python {
namespace {

/// A policy with a lock, so that several Python threads can share it.
struct SharedPolicy {
  explicit SharedPolicy(deploy::PolicyRuntime given) : runtime(std::move(given)) {}

  auto use(const auto& work) {
    return released([&] {
      const std::scoped_lock lock(mutex);
      return work();
    });
  }

  deploy::PolicyRuntime runtime;
  std::mutex mutex;
};

std::unique_ptr<SharedPolicy> load(const Path& file, const ModeName& mode) {
  const std::optional<Mode> chosen = mode_of(mode);
  return released(
      [&] { return std::make_unique<SharedPolicy>(deploy::PolicyRuntime::load(file, chosen)); });
}

std::unique_ptr<SharedPolicy> decode(const std::string& bytes) {
  return released([&] {
    return std::make_unique<SharedPolicy>(deploy::PolicyRuntime(deploy::decode_policy(bytes)));
  });
}

void bind_policy(py::module_& module) {
  using Self = SharedPolicy;
  py::class_<Self>(module, "Policy")
      .def(py::init(&load))
      .def_static("decode", decode)
      .def("encode", [](const Self& self) { return py::bytes(encode_policy(self.runtime.spec())); })
      .def(
          "copy",
          [](Self& self) { return self.use([&] { return std::make_unique<Self>(self.runtime); }); })
      .def("layouts", [](const Self& self) { return lossy_dump(self.runtime.layouts()); })
      .def("reset",
           [](Self& self, std::optional<uint64_t> seed) {
             self.use([&] { self.runtime.reset(seed); });
           })
      .def("act",
           [](Self& self, const Arrays& observation, const Arrays& executed) {
             return self.use([&] { return self.runtime.act(observation, executed); });
           })
      .def(
          "act_on_batch",
          [](Self& self, const Arrays& observations, const std::optional<Array>& states,
             const std::optional<Array>& first) {
            return self.use([&] { return self.runtime.act_on_batch(observations, states, first); });
          })
      .def("probabilities",
           [](Self& self) { return self.use([&] { return self.runtime.probabilities(); }); })
      .def("state",
           [](Self& self) {
             return self.use([&] {
               return Array::floats({self.runtime.state().begin(), self.runtime.state().end()});
             });
           })
      .def("set_state", [](Self& self, const Array& state) {
        self.use([&] { self.runtime.set_state(state.values<float>()); });
      });
}

}  // namespace
}  // namespace reverie::python

PYBIND11_MODULE(_deploy, module) {
  reverie::python::start_up();
  reverie::python::bind_policy(module);
}
