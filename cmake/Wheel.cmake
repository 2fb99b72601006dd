# Configures a pip build. Builds against the user's installed PyTorch, and enables each optional
# feature whose libraries are found. pip's -C cmake.define.REVERIE_…=… overrides the detection.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# Sets `variable` to the folder of the Python package `name`. pip's build isolation hides the user's
# packages, so the second attempt runs Python with -I, which ignores pip's environment variables.
function(find_python_package variable name)
  set(script "from importlib.util import find_spec; print(*find_spec('${name}').submodule_search_locations)")
  foreach(flag -B -I)
    execute_process(COMMAND ${Python_EXECUTABLE} ${flag} -c "${script}" OUTPUT_VARIABLE folder
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(folder)
      set(${variable} ${folder} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

find_python_package(torch_folder torch)
if(NOT torch_folder)
  message(FATAL_ERROR "Reverie is built against your own PyTorch, but ${Python_EXECUTABLE} has "
                      "none. Install torch first; with uv, also pass --no-build-isolation.")
endif()
find_python_package(REVERIE_PYARROW_DIR pyarrow)
cmake_path(SET conda_prefix NORMALIZE ${torch_folder}/../../../..)
if(EXISTS ${conda_prefix}/conda-meta)
  list(PREPEND CMAKE_PREFIX_PATH ${conda_prefix})
endif()
if(NOT IS_SYMLINK ${torch_folder}/lib/libtorch_cpu.so) # In conda's PyTorch, it is a symlink.
  list(PREPEND CMAKE_PREFIX_PATH ${torch_folder})
endif()

function(offer option)
  if(${ARGN})
    set(${option} ON CACHE BOOL "")
  else()
    set(${option} OFF CACHE BOOL "")
  endif()
  message(STATUS "${option} is ${${option}}")
endfunction()

find_package(Parquet QUIET)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
find_path(Hdf5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE gpus ERROR_QUIET)
offer(REVERIE_TESTS OFF)
offer(REVERIE_ARROW Parquet_FOUND OR EXISTS "${REVERIE_PYARROW_DIR}/include/parquet")
offer(REVERIE_HDF5 Hdf5_INCLUDE_DIR)
offer(REVERIE_MPI MPI_FOUND)
offer(REVERIE_CUDA gpus MATCHES "^GPU" AND EXISTS ${torch_folder}/lib/libtorch_cuda.so)
