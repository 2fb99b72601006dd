include(Libraries)
find_package(Iconv REQUIRED)
import_library(Lz4 lz4frame.h lz4)
import_library(TurboJpeg turbojpeg.h turbojpeg)
import_library(Zip zip.h zip)

sources_in(data_sources . codecs formats)
set(arrow_sources formats/arrow_column.cpp formats/arrow_file.cpp formats/arrow_tables.cpp
                  formats/lerobot.cpp formats/lerobot_meta.cpp formats/rllib_writer.cpp)
set(hdf5_sources formats/hdf5.cpp formats/hdf5_node.cpp formats/minari_writer.cpp formats/robomimic.cpp)
list(REMOVE_ITEM data_sources ${arrow_sources} ${hdf5_sources} formats/without_arrow.cpp
     formats/without_hdf5.cpp)
add_library(reverie_data STATIC ${data_sources})
target_link_libraries(reverie_data PUBLIC reverie_base Threads::Threads
                                   PRIVATE Iconv::Iconv Lz4 PNG::PNG TurboJpeg Zip)

if(REVERIE_ARROW)
  include(Arrow)
  target_sources(reverie_data PRIVATE ${arrow_sources})
  target_link_libraries(reverie_data PRIVATE Parquet::parquet_shared)
else()
  target_sources(reverie_data PRIVATE formats/without_arrow.cpp)
endif()

if(REVERIE_HDF5)
  import_library(Hdf5 hdf5.h hdf5 hdf5_serial)
  target_sources(reverie_data PRIVATE ${hdf5_sources})
  target_link_libraries(reverie_data PRIVATE Hdf5)
else()
  target_sources(reverie_data PRIVATE formats/without_hdf5.cpp)
endif()
compile_together(reverie_data)
