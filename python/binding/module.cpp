// reverie._core, which only the package's own Python code calls. _core.pyi has its types.
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "api/datasets.h"
#include "api/dream.h"
#include "api/evaluate.h"
#include "api/export.h"
#include "api/rllib_import.h"
#include "api/sample.h"
#include "api/trainer.h"
#include "base/installation.h"
#include "binding/arrays.h"
#include "binding/host.h"
#include "config/config_io.h"
#include "data/sources.h"
#include "nn/runtime/compute.h"
#include "train/loaded_agent.h"

namespace reverie::python {
namespace {

using Strings = std::vector<std::string>;

/// Runs `work(env, cancelled)` as a call that Ctrl-C or the environment may interrupt.
auto interruptible(const py::object& env, const auto& work) {
  const auto interruption = std::make_shared<Interruption>();
  const EnvChoice choice = env_choice(env, interruption);
  return released(*interruption, [&] {
    const nn::HostTorchGuard scope;
    return work(choice, [interruption] { return (*interruption)(); });
  });
}

struct Saved {
  std::shared_ptr<const Checkpoint> checkpoint;
};

struct Experience {
  Replay replay;
  Spaces spaces;
};

std::string evaluate_saved(const Saved& self, const py::object& env, const Strings& settings,
                           int64_t episodes, uint64_t seed, const std::optional<Path>& video,
                           const ModeName& mode) {
  return interruptible(env, [&](const EnvChoice& choice, const auto& cancelled) {
    const nn::HostTorchGuard threads(self.checkpoint->plan.own.threads);
    if (video) check_output("video", *video, ".gif");
    return lossy_dump(evaluation_json(evaluate(*self.checkpoint, {.env = choice,
                                                                  .assignments = settings,
                                                                  .mode = mode_of(mode),
                                                                  .episodes = episodes,
                                                                  .seed = seed,
                                                                  .video = video,
                                                                  .cancelled = cancelled})));
  });
}

Arrays dream_saved(const Saved& self, const py::object& env, const std::optional<Arrays>& batch,
                   int64_t burn_in, int64_t horizon, const std::string& actions, uint64_t seed) {
  const Checkpoint& checkpoint = *self.checkpoint;
  const DreamOptions options{.burn_in = burn_in,
                             .horizon = horizon,
                             .actions = dream_actions_named("actions", actions),
                             .seed = seed};
  return interruptible(env, [&](const EnvChoice& choice, const auto&) {
    const nn::HostTorchGuard threads(checkpoint.plan.own.threads);
    return batch ? dream(checkpoint, batch_of(*batch, checkpoint.plan.spaces), options)
                 : dream(checkpoint, options, choice).outputs;
  });
}

Experience experience_of(const Checkpoint& checkpoint) {
  std::optional<Replay> replay = stored_experience(checkpoint);
  if (!replay)
    throw InputError(
        "{} has no replay buffer to sample from: it is empty, or its files are missing",
        checkpoint.manifest.folder.string());
  return {.replay = std::move(*replay), .spaces = checkpoint.plan.spaces};
}

void bind_checkpoint(py::module_& module) {
  py::class_<Saved>(module, "Checkpoint")
      .def(py::init([](const Path& run, const std::string& which) {
        return released([&] {
          const nn::HostTorchGuard scope;
          return Saved{std::make_shared<Checkpoint>(open_checkpoint(run, which, stderr))};
        });
      }))
      .def("folder", [](const Saved& self) { return self.checkpoint->manifest.folder; })
      .def("config",
           [](const Saved& self) {
             return lossy_dump(config_to_json(self.checkpoint->manifest.config));
           })
      .def("evaluate", evaluate_saved)
      .def("dream", dream_saved)
      .def("experience",
           [](const Saved& self) {
             return released(
                 [&] { return std::make_unique<Experience>(experience_of(*self.checkpoint)); });
           })
      .def(
          "policy",
          [](const Saved& self, const py::object& env, const ModeName& mode) {
            return py::bytes(interruptible(env, [&](const EnvChoice& choice, const auto&) {
              return deploy::encode_policy(policy_spec_of(*self.checkpoint, choice, mode_of(mode)));
            }));
          })
      .def("export", [](const Saved& self, const Path& file, const py::object& env,
                        const ModeName& mode, std::optional<uint64_t> seed) {
        interruptible(env, [&](const EnvChoice& choice, const auto&) {
          check_policy_file("file", file);
          deploy::write_policy(file, policy_spec_of(*self.checkpoint, choice, mode_of(mode)), seed);
        });
      });

  py::class_<Experience>(module, "Experience")
      .def("sample", [](const Experience& self, int64_t steps, int64_t rows, uint64_t seed) {
        return released([&] { return sample(self.replay, self.spaces, steps, rows, seed); });
      });
}

/// The training behind a Python Trainer. The package closes it before it is destroyed, so the
/// destructor has no thread to wait for.
class Driven {
 public:
  Driven(const py::object& env, Strings presets, std::optional<Path> file, Strings settings,
         std::optional<Path> out, std::optional<Path> resumed, bool verbose, bool same_task) {
    const TrainingRequest request{
        .env = env_choice(env, interruption_),
        .options = {.presets = std::move(presets),
                    .config_file = std::move(file),
                    .settings = std::move(settings),
                    .out = std::move(out),
                    .verbose = verbose,
                    .interrupted = [interruption = interruption_] { return (*interruption)(); },
                    .same_task = same_task},
        .resumed = std::move(resumed)};
    training = use([&] { return open_training(request); });
  }

  /// Leaks the training in a forked child, which must not stop its parent's workers.
  ~Driven() {
    if (getpid() != process_) std::ignore = training.release();
  }

  Driven(const Driven&) = delete;
  Driven& operator=(const Driven&) = delete;

  template <class Work>
  std::invoke_result_t<Work> use(const Work& work) {
    return released(*interruption_, work);
  }

  std::unique_ptr<TrainerImpl> training;

 private:
  SharedInterruption interruption_ = std::make_shared<Interruption>();
  pid_t process_ = getpid();
};

Scalars fit(Driven& self, const py::object& callback) {
  const auto call = [&](const Scalars& metrics) {
    const py::gil_scoped_acquire lock;
    return callback(metrics).cast<bool>();
  };
  const Trainer::Callback chosen = callback.is_none() ? Trainer::Callback() : call;
  return self.use([&] { return self.training->fit(chosen); });
}

void bind_training(py::module_& module) {
  py::class_<Driven>(module, "Training")
      .def(py::init<const py::object&, Strings, std::optional<Path>, Strings, std::optional<Path>,
                    std::optional<Path>, bool, bool>())
      .def("train", [](Driven& self) { return self.use([&] { return self.training->train(); }); })
      .def("fit", fit)
      .def("stopped_by",
           [](Driven& self) { return released([&] { return self.training->stopped_by(); }); })
      .def("latest",
           [](Driven& self) { return released([&] { return Saved{self.training->latest()}; }); })
      .def("player",
           [](Driven& self) { return released([&] { return Saved{self.training->player()}; }); })
      .def("save",
           [](Driven& self, const std::optional<Path>& folder) {
             return released([&] { return self.training->save(folder); });
           })
      .def("close", [](Driven& self) { self.use([&] { self.training->close(); }); })
      .def("run_dir", [](const Driven& self) { return self.training->run_dir(); })
      .def("config",
           [](const Driven& self) { return lossy_dump(config_to_json(self.training->config())); });
}

std::unique_ptr<DataReader> open_data(const Strings& paths, const py::object& env,
                                      const Strings& settings) {
  return interruptible(env, [&](const EnvChoice& choice, const auto& cancelled) {
    Config config = load_config({.assignments = settings, .env = choice.name, .data = paths});
    anchor_paths(config);
    data::anchor_paths(config.data);
    config.given_env = choice.given;
    return std::make_unique<DataReader>(config, std::filesystem::temp_directory_path(), cancelled);
  });
}

void bind_data(py::module_& module) {
  py::class_<DataReader>(module, "DataReader")
      .def(py::init(&open_data))
      .def_readonly("warnings", &DataReader::warnings)
      .def("layouts", [](const DataReader& self) { return lossy_dump(self.layouts); })
      .def("save",
           [](const DataReader& self, const Path& out) {
             interruptible(py::none(), [&](const EnvChoice&, const auto& cancelled) {
               return self.save(out, cancelled);
             });
           })
      .def("count", [](const DataReader& self) { return self.raw.episodes().size(); })
      .def("episode", [](const DataReader& self, size_t index) {
        data::EpisodeFragment fragment =
            released([&] { return self.read(self.raw.episodes().at(index)); });
        return std::tuple(std::move(fragment.observation), std::move(fragment.action),
                          Array::doubles(fragment.rewards), fragment.terminated, fragment.truncated,
                          self.raw.episodes().at(index).has_final_observation(),
                          self.raw.stats().has_rewards);
      });
}

Path import_checkpoint(const Path& checkpoint, const py::object& env, const Strings& settings,
                       const std::optional<Path>& out) {
  return interruptible(env, [&](const EnvChoice& choice, const auto&) {
    return import_rllib(checkpoint, {.env = choice, .assignments = settings, .out = out});
  });
}

}  // namespace
}  // namespace reverie::python

PYBIND11_MODULE(_core, module) {
  using namespace reverie::python;
  start_up();
  module.def("set_default_python",
             [](const reverie::Path& python) { reverie::default_python() = python; });
  module.def("import_rllib", import_checkpoint);
  bind_checkpoint(module);
  bind_training(module);
  bind_data(module);
}
