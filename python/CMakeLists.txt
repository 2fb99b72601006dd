find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED)

add_library(reverie_python_host OBJECT binding/host.cpp)
target_include_directories(reverie_python_host PUBLIC .)
target_link_libraries(reverie_python_host PUBLIC pybind11::headers Python::Module reverie_deploy)

# The policy is a module of its own, so that it can be imported without PyTorch.
Python_add_library(reverie_python_policy MODULE WITH_SOABI binding/policy.cpp)
target_link_libraries(reverie_python_policy PRIVATE reverie_python_host)

Python_add_library(reverie_python MODULE WITH_SOABI binding/module.cpp)
target_link_libraries(reverie_python PRIVATE reverie_python_host reverie_front)
add_dependencies(reverie_python reverie reverie_python_policy) # The package includes the CLI.

# In the build folder, the package links to its Python sources, so editing them needs no rebuild.
set(package ${CMAKE_CURRENT_BINARY_DIR}/reverie)
set_target_properties(reverie_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(reverie_python_policy PROPERTIES OUTPUT_NAME _deploy
                                                       LIBRARY_OUTPUT_DIRECTORY ${package})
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
  install_binary(reverie_python_policy .)
  install(FILES ${package}/_built.py DESTINATION reverie)
  install(FILES _reverie_command.py DESTINATION .)
endif()
