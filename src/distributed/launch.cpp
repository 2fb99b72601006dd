#include "distributed/launch.h"

#include <dlfcn.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "base/errors.h"
#include "base/installation.h"

namespace reverie {
namespace {

int64_t number_in(const char* variable, int64_t otherwise) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? otherwise : std::strtoll(text, nullptr, 10);
}

}  // namespace

int64_t launched_processes() {
  // PMIx does not give the size in a variable of its own.
  const int64_t by_pmix =
      std::getenv("PMIX_RANK") == nullptr
          ? 1
          : number_in("OMPI_COMM_WORLD_SIZE", number_in("SLURM_STEP_NUM_TASKS", 1));
  return std::max<int64_t>(1, number_in("PMI_SIZE", by_pmix));
}

std::filesystem::path mpi_module() try {
  return installed_file("lib/reverie/libreverie_mpi.so");
} catch (const std::runtime_error&) {
  throw InputError(
      "num_learners: this Reverie was built without MPI; install MPICH, and build it again");
}

std::shared_ptr<Transport> start_mpi() {
  // Keep the launcher's socket from child processes. A simulator that held it open would hide this
  // process's death.
  fcntl(static_cast<int>(number_in("PMI_FD", -1)), F_SETFD, FD_CLOEXEC);
  setenv("UCX_DEBUG_SIGNO", "0", /*overwrite=*/0);  // Otherwise UCX takes over SIGHUP.

  void* const library = dlopen(mpi_module().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const start = library == nullptr ? nullptr : dlsym(library, "reverie_start_mpi");
  if (start == nullptr) throw InputError("num_learners: cannot load MPI: {}", dlerror());
  return std::shared_ptr<Transport>(reinterpret_cast<Transport* (*)()>(start)());
}

}  // namespace reverie
