find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED)

Python_add_library(reverie_python MODULE WITH_SOABI binding/host.cpp binding/module.cpp)
target_include_directories(reverie_python PRIVATE .)
target_link_libraries(reverie_python PRIVATE pybind11::headers reverie_front)
add_dependencies(reverie_python reverie) # The package brings the command.

# In the build folder the package is its sources' links, so that an edit needs no build.
set(package ${CMAKE_CURRENT_BINARY_DIR}/reverie)
set_target_properties(reverie_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(CONFIGURE OUTPUT ${package}/_built.py CONTENT [[
VERSION = "@PROJECT_VERSION@"
TORCH_VERSION = "@LibTorch_VERSION@"
]] @ONLY)
file(GLOB sources CONFIGURE_DEPENDS reverie/*.py reverie/*.pyi reverie/py.typed reverie/_worker)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install_binary(reverie_python .)
  install(FILES ${package}/_built.py DESTINATION reverie)
  install(FILES _reverie_command.py DESTINATION .)
endif()
