#pragma once

#include <filesystem>
#include <memory>

#include "distributed/transport.h"

namespace reverie {

/// How many processes `mpiexec` or Slurm started, of which this is one; 1 if neither did.
int64_t launched_processes();

/// Joins those processes. Throws InputError if this build has no MPI.
std::shared_ptr<Transport> start_mpi();

/// Throws InputError if Reverie was built without MPI.
std::filesystem::path mpi_module();

}  // namespace reverie
