# Gives `target` a unity build, which compiles groups of files from the same folder as one unit.
# File-local names must therefore be unique within a folder.
#
# Most of a file's compile time goes to templates of the standard library, fmt and JSON, which a
# precompiled header does not instantiate. -DCMAKE_UNITY_BUILD=OFF compiles each file separately, as
# the linter does.
function(compile_together target)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set(most_files 10) # Larger groups would slow down the rebuild after an edit.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    if(NOT DEFINED count_in_${folder})
      set(count_in_${folder} 0)
    endif()
    math(EXPR batch "${count_in_${folder}} / ${most_files}")
    math(EXPR count_in_${folder} "${count_in_${folder}} + 1")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}${batch})
  endforeach()
endfunction()
