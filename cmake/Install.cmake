# The build folder, an installation and the Python package all have this layout:
#
#   bin/reverie    lib/libreverie.so    lib/reverie/ (modules that both load at run time)

# Installs `target` in `folder`. The installed binary searches for libraries relative to its own
# location first, then where the build found them.
function(install_binary target folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY /top NORMALIZE OUTPUT_VARIABLE from)
  file(RELATIVE_PATH top ${from} /top)
  if(SKBUILD) # In conda, the package is in lib/pythonX.Y/site-packages, so ../../.. is lib.
    set(near ../../.. ../torch/lib ../pyarrow)
    set(folder reverie/${folder})
  else()
    set(near lib)
  endif()
  list(TRANSFORM near PREPEND "$ORIGIN/${top}")
  # Without BUILD_WITH_INSTALL_RPATH, CMake pads the build's RPATH with empty entries, which the
  # loader treats as the current folder.
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${near}" INSTALL_RPATH_USE_LINK_PATH ON
                                             BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${target} ${ARGN} DESTINATION ${folder})
endfunction()

function(add_private_module target)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR}/lib/reverie)
  install_binary(${target} lib/reverie)
endfunction()

# Installs everything that find_package(reverie) needs, and sets up `cpack` to archive it.
macro(install_cxx_package)
  include(CMakePackageConfigHelpers)
  install_binary(reverie_library lib EXPORT reverie)
  install(DIRECTORY include/reverie DESTINATION include)
  install(EXPORT reverie NAMESPACE reverie:: FILE reverieConfig.cmake DESTINATION lib/cmake/reverie)
  write_basic_package_version_file(reverieConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/reverieConfigVersion.cmake DESTINATION lib/cmake/reverie)
  install(FILES README.md CHANGELOG.md DESTINATION share/reverie)
  install(DIRECTORY docs examples DESTINATION share/reverie PATTERN __pycache__ EXCLUDE)
  if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_STRIP_FILES ON)
    set(CPACK_PACKAGE_FILE_NAME
        reverie-${PROJECT_VERSION}-libtorch${LibTorch_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
    include(CPack)
  endif()
endmacro()
