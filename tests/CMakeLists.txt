# Sources are found by where they are; docs/building.md lists the conventions.
mfed_require_catch()

add_library(mfed_testing INTERFACE)
target_include_directories(mfed_testing INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(mfed_testing INTERFACE "MFED_TEST_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")

# Runs a program as a test, with no arguments, in a scratch directory of its own.
function(mfed_add_test name target label)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/scratch/${name}")
  file(MAKE_DIRECTORY "${directory}")
  add_test(NAME ${name} COMMAND ${target} WORKING_DIRECTORY "${directory}")
  # Tests run side by side, so an idle thread must give up its core.
  set_tests_properties(${name} PROPERTIES
    LABELS ${label} TIMEOUT 1200 ENVIRONMENT "OMP_WAIT_POLICY=passive;KMP_BLOCKTIME=0")
endfunction()

# Runs a program that uses MPI as a test, on this machine alone, with any further arguments.
function(mfed_add_mpi_test name target ranks)
  if(UNIX AND MPIEXEC_EXECUTABLE)
    add_test(NAME ${name} COMMAND "${PROJECT_SOURCE_DIR}/.cmake/launch_locally.sh"
      "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS mpi TIMEOUT 330 RESOURCE_LOCK mpi)
  endif()
endfunction()

# Links a target with the commands of `program`, and gives it the path of that program to run.
function(mfed_link_program target program)
  target_link_libraries(${target} PRIVATE ${program}_commands)
  add_dependencies(${target} ${program})
  target_compile_definitions(${target} PRIVATE "MFED_PROGRAM=\"$<TARGET_FILE:${program}>\"")
endfunction()

# One Catch2 program for each folder here, and for each folder of examples/.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
if(NOT MFED_EXAMPLES)
  list(FILTER sources EXCLUDE REGEX "^(examples/|released/outputs|workflow/program)")
endif()
if(NOT TARGET mfed::mpi)
  list(FILTER sources EXCLUDE REGEX "^mpi/")
endif()
foreach(source IN LISTS sources)
  set(target test_library)
  if(source MATCHES "^(examples/[^/]+|[^/]+)/")
    string(REPLACE "/" "_" target "test_${CMAKE_MATCH_1}")
  endif()
  list(APPEND suites ${target})
  list(APPEND ${target}_sources "${source}")
endforeach()
list(REMOVE_DUPLICATES suites)
foreach(target IN LISTS suites)
  add_executable(${target} ${${target}_sources})
  mfed_configure(${target} mfed_testing mfed_catch)
  mfed_optimise(1 ${target})
  if(target STREQUAL "test_examples_support")
    target_link_libraries(${target} PRIVATE mfed_support)
  elseif(target MATCHES "^test_examples_(.+)")
    mfed_link_program(${target} ${CMAKE_MATCH_1})
  elseif(target MATCHES "^test_(released|workflow)$" AND MFED_EXAMPLES)
    mfed_link_program(${target} mfed)
  endif()
  if(target MATCHES "^test_(io|mpi)$" AND MFED_EXAMPLES)
    target_link_libraries(${target} PRIVATE mfed_compiled_study)
  endif()
  if(target STREQUAL "test_mpi")
    target_link_libraries(${target} PRIVATE mfed::mpi)
    foreach(ranks 1 2 3)
      # Every rank must run the test cases in the same order.
      mfed_add_mpi_test(${target}_${ranks} ${target} ${ranks} --order decl)
    endforeach()
  else()
    mfed_add_test(${target} ${target} unit)
  endif()
endforeach()

set(mpi_simulator_arguments 128)  # Few particles: it is slow by design.
get_property(examples GLOBAL PROPERTY MFED_EXAMPLE_TARGETS)
foreach(target IN LISTS examples)
  if(target MATCHES "^mpi_")
    mfed_add_mpi_test(example_${target} ${target} 2 ${${target}_arguments})
  else()
    mfed_add_test(example_${target} ${target} example)
  endif()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS compile_fail/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(NAME compile_fail_${name} COMMAND "${CMAKE_COMMAND}"
    "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DSOURCE=${source}"
    "-DINCLUDES=$<TARGET_PROPERTY:mfed_headers,INTERFACE_INCLUDE_DIRECTORIES>;${CMAKE_CURRENT_SOURCE_DIR}"
    -P "${PROJECT_SOURCE_DIR}/.cmake/expect_error.cmake")
  set_tests_properties(compile_fail_${name} PROPERTIES LABELS compile_fail)
endforeach()

if(MFED_FUZZ)
  add_subdirectory(fuzz)
endif()

if(MFED_BENCHMARKS)
  if(NOT MFED_EXAMPLES)
    message(FATAL_ERROR "MFED_BENCHMARKS needs MFED_EXAMPLES")
  endif()
  file(GLOB sources CONFIGURE_DEPENDS benchmarks/*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} "${source}")
    mfed_configure(${name} mfed_testing mfed_support mfed_compiled_study)
  endforeach()
endif()

add_test(NAME manual_snippets
  COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_SOURCE_DIR}/.cmake/check_snippets.cmake")
set_tests_properties(manual_snippets PROPERTIES LABELS example)
