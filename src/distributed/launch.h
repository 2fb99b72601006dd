#pragma once

#include <filesystem>
#include <memory>

#include "distributed/transport.h"

namespace reverie {

/// Returns how many processes `mpiexec` or Slurm started, including this one; 1 if neither did.
int64_t launched_processes();

/// Connects to the other launched processes. Throws InputError if this build has no MPI.
std::shared_ptr<Transport> start_mpi();

/// Returns the path of the MPI module. Throws InputError if Reverie was built without MPI.
std::filesystem::path mpi_module();

}  // namespace reverie
