# Defines Parquet::parquet_shared. Uses the system's Parquet if there is one, and otherwise the copy
# in pyarrow's wheel at REVERIE_PYARROW_DIR. The wheel's libraries have only versioned file names.

find_package(Parquet QUIET)
if(NOT Parquet_FOUND)
  file(GLOB libraries ${REVERIE_PYARROW_DIR}/libparquet.so.* ${REVERIE_PYARROW_DIR}/libarrow.so.*)
  if(NOT REVERIE_PYARROW_DIR OR NOT libraries)
    message(FATAL_ERROR "Arrow and Parquet were not found. Install them, point REVERIE_PYARROW_DIR "
                        "at pyarrow's folder, or set REVERIE_ARROW=OFF.")
  endif()
  add_library(Parquet::parquet_shared INTERFACE IMPORTED GLOBAL)
  target_include_directories(Parquet::parquet_shared INTERFACE ${REVERIE_PYARROW_DIR}/include)
  target_link_libraries(Parquet::parquet_shared INTERFACE ${libraries})
endif()
