# import_library(NAME HEADER LIBRARY...) defines the target NAME for a C library whose package
# files differ between distributions, or are missing.
function(import_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES hdf5/serial REQUIRED)
  find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
  add_library(${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                           INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
