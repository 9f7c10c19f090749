# Sources are found by where they are; docs/building.md lists the conventions.
mfed_require_cli11()
mfed_require_zlib()
mfed_require_text()
mfed_find_workbooks()
mfed_find_tissue_files()

# Each folder of cli/ but support/ is a program. All but its main.cpp is the library
# <folder>_commands. The slowest to compile come first, so that no core waits for them at the end.
file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cli" cli/*.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders support compiled_study.cpp)
foreach(program IN LISTS folders)
  set(main "${CMAKE_CURRENT_SOURCE_DIR}/cli/${program}/main.cpp")
  file(GLOB_RECURSE sources cli/${program}/*.cpp)
  list(REMOVE_ITEM sources "${main}")
  add_library(${program}_commands STATIC ${sources})
  mfed_configure(${program}_commands mfed_support CLI11::CLI11)
  if(program STREQUAL "mfed")
    target_link_libraries(${program}_commands PUBLIC mfed_compiled_study)
  endif()
  add_executable(${program} "${main}")
  mfed_configure(${program} ${program}_commands)
  if(MFED_INSTALL)
    install(TARGETS ${program})
  endif()
endforeach()

# A Study takes minutes to compile, so all that use one share this copy of its slow parts.
add_library(mfed_compiled_study STATIC cli/compiled_study.cpp)
target_link_libraries(mfed_compiled_study PUBLIC mfed_flags)
target_compile_definitions(mfed_compiled_study PUBLIC MFED_DETAIL_COMPILED_STUDY)

# cli/support/ holds the readers and plots that the programs and examples share.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/support/*.cpp)
add_library(mfed_support STATIC ${sources})
mfed_configure(mfed_support ZLIB::ZLIB mfed_text mfed_workbooks mfed_tissue_files)
target_include_directories(mfed_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/cli")

# -O3 would take half as long again to compile, for no more speed.
mfed_optimise(2 mfed_commands mfed_compiled_study mfed_support)

# Each file here is an example. Those named mpi_* are left out where there is no MPI.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  set(libraries mfed_support mfed_compiled_study)
  if(name MATCHES "^mpi_")
    if(NOT TARGET mfed::mpi)
      continue()
    endif()
    list(APPEND libraries mfed::mpi)
  endif()
  add_executable(${name} "${source}")
  mfed_configure(${name} ${libraries})
  if(NOT name MATCHES "^(growing_circle|labelling)$")  # These train a network.
    mfed_optimise(1 ${name})
  endif()
  set_property(GLOBAL APPEND PROPERTY MFED_EXAMPLE_TARGETS ${name})
endforeach()
