# A project that uses mfed as anyone else would. check.sh drives it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(DEFINED REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(mfed GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(mfed)
else()
  find_package(mfed 0.1 REQUIRED)
endif()

add_executable(consumer "${PROGRAM}")
target_link_libraries(consumer PRIVATE mfed::mfed)
add_test(NAME consumer COMMAND consumer)
