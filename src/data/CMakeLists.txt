include(Libraries)
import_library(Lz4 lz4frame.h lz4)
import_library(TurboJpeg turbojpeg.h turbojpeg)
import_library(Zip zip.h zip)

set(data_sources
    cells/cell.cpp
    cells/jpeg.cpp
    cells/json.cpp
    cells/msgpack.cpp
    cells/numbers.cpp
    cells/packed.cpp
    cells/pickle.cpp
    cells/pickle_machine.cpp
    formats/csv.cpp
    formats/formats.cpp
    formats/json_lines.cpp
    formats/lines.cpp
    formats/minari.cpp
    formats/rllib_episode.cpp
    formats/spaces.cpp
    formats/zip.cpp
    align.cpp
    columns.cpp
    dataset.cpp
    diagnosis.cpp
    episodes.cpp
    fields.cpp
    infer.cpp
    output.cpp
    parallel_read.cpp
    piece.cpp
    recording.cpp
    sources.cpp
    survey.cpp
    table.cpp)
add_library(reverie_data STATIC ${data_sources})
target_link_libraries(reverie_data PUBLIC reverie_base Threads::Threads
                                   PRIVATE Lz4 TurboJpeg Zip)

if(REVERIE_ARROW)
  include(Arrow)
  target_sources(reverie_data PRIVATE formats/arrow_column.cpp formats/arrow_file.cpp
                                      formats/arrow_tables.cpp formats/rllib_writer.cpp)
  target_link_libraries(reverie_data PRIVATE Parquet::parquet_shared)
else()
  target_sources(reverie_data PRIVATE formats/without_arrow.cpp)
endif()

if(REVERIE_HDF5)
  import_library(Hdf5 hdf5.h hdf5 hdf5_serial)
  target_sources(reverie_data PRIVATE formats/hdf5.cpp formats/hdf5_node.cpp
                                      formats/minari_writer.cpp)
  target_link_libraries(reverie_data PRIVATE Hdf5)
else()
  target_sources(reverie_data PRIVATE formats/without_hdf5.cpp)
endif()
compile_together(reverie_data)
