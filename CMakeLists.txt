cmake_minimum_required(VERSION 3.25)
project(mfed VERSION 0.1.0 DESCRIPTION "Multi-fidelity experimental design" LANGUAGES CXX)

option(MFED_OPENMP "Score on several threads if OpenMP is found" ON)
option(MFED_MPI "Define mfed::mpi, with its example and tests, if MPI is found" ${PROJECT_IS_TOP_LEVEL})
option(MFED_INSTALL "Install the headers, the CMake package and the programs" ${PROJECT_IS_TOP_LEVEL})
option(MFED_EXAMPLES "Build the programs and the examples" ${PROJECT_IS_TOP_LEVEL})
option(MFED_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MFED_BENCHMARKS "Build the benchmarks (needs MFED_TESTS and MFED_EXAMPLES)" OFF)
set(MFED_FUZZ OFF CACHE STRING "Build the fuzzer for a short or a long run (needs clang and MFED_SANITIZE)")

include(GNUInstallDirs)
include(.cmake/dependencies.cmake)

# The name `mfed` belongs to the program.
add_library(mfed_headers INTERFACE)
add_library(mfed::mfed ALIAS mfed_headers)
set_target_properties(mfed_headers PROPERTIES EXPORT_NAME mfed)
target_compile_features(mfed_headers INTERFACE cxx_std_20)
target_include_directories(mfed_headers INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

mfed_require_eigen()
if(MFED_EXAMPLES OR MFED_TESTS)
  mfed_require_json()
elseif(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 QUIET)
endif()
if(MFED_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
endif()

# An installed copy looks for these again, on the machine that uses it.
target_link_libraries(mfed_headers INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen>)
if(TARGET nlohmann_json::nlohmann_json)
  target_link_libraries(mfed_headers INTERFACE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
endif()
if(MFED_OPENMP AND TARGET OpenMP::OpenMP_CXX)
  target_link_libraries(mfed_headers INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
endif()

# MPI libraries leak by design, so a build with sanitizers does without.
if(MFED_MPI AND NOT MFED_SANITIZE)
  include(.cmake/mpi.cmake)
endif()

if(MFED_INSTALL)
  include(.cmake/install.cmake)
endif()
if(MFED_EXAMPLES OR MFED_TESTS)
  include(.cmake/flags.cmake)
endif()
if(MFED_EXAMPLES)
  add_subdirectory(examples)
endif()
if(MFED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
