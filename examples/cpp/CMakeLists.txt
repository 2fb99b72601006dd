cmake_minimum_required(VERSION 3.25)
project(balance LANGUAGES CXX)

# Uses an installed Reverie if there is one. Otherwise builds it from -DREVERIE_REPOSITORY=URL.
include(FetchContent)
FetchContent_Declare(reverie GIT_REPOSITORY "${REVERIE_REPOSITORY}" GIT_TAG main FIND_PACKAGE_ARGS)
FetchContent_MakeAvailable(reverie)

add_executable(balance balance.cpp)
target_link_libraries(balance PRIVATE reverie::reverie)
