# embed(OUTPUT FOLDER EXTENSION NAME...) writes generated/OUTPUT, with one {"name", "text"} C++
# initialiser for each file FOLDER/NAME.EXTENSION.
function(embed output folder extension)
  set(rows "")
  foreach(name IN LISTS ARGN)
    set(file ${PROJECT_SOURCE_DIR}/${folder}/${name}.${extension})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(APPEND rows "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/${output} CONTENT "@rows@" @ONLY)
endfunction()
