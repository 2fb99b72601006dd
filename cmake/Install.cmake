# The build folder, an installation and the Python package all have this layout:
#
#   bin/reverie    lib/libreverie.so    lib/reverie/ (what those two load while they run)

# An installed binary looks for libraries near itself first, then where the build found them.
function(install_binary target folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY /top NORMALIZE OUTPUT_VARIABLE from)
  file(RELATIVE_PATH top ${from} /top)
  if(SKBUILD) # The package lies in site-packages, and that in a conda environment's lib/pythonX.Y.
    set(near ../../.. ../torch/lib ../pyarrow)
    set(folder reverie/${folder})
  else()
    set(near lib)
  endif()
  list(TRANSFORM near PREPEND "$ORIGIN/${top}")
  # Otherwise CMake pads the build's path with empty entries, which mean the current folder.
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${near}" INSTALL_RPATH_USE_LINK_PATH ON
                                             BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${target} ${ARGN} DESTINATION ${folder})
endfunction()

function(add_private_module target)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR}/lib/reverie)
  install_binary(${target} lib/reverie)
endfunction()

# What find_package(reverie) needs, and `cpack`'s archive of it all.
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
