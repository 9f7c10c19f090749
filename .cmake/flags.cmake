# How our own programs and tests are compiled. None of this reaches a user of mfed::mfed.
include(CheckCXXCompilerFlag)

option(MFED_PORTABLE "Build for any processor of this architecture, not only this one" OFF)
option(MFED_UNITY "Compile each program and each folder of tests as one unit" OFF)
option(MFED_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MFED_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
  endif()
  find_program(MFED_CCACHE ccache DOC "The compiler cache; OFF for none")
  if(MFED_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${MFED_CCACHE}")
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_library(mfed_flags INTERFACE)
target_link_libraries(mfed_flags INTERFACE mfed::mfed)
# Eigen's threaded products round differently with each number of threads.
target_compile_definitions(mfed_flags INTERFACE EIGEN_DONT_PARALLELIZE)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/warnings.txt" warnings)
  target_compile_options(mfed_flags INTERFACE ${warnings} $<$<BOOL:${MFED_WERROR}>:-Werror>)
  # In a unity build g++ takes every source for a header, where this warning would be right.
  target_compile_options(mfed_flags INTERFACE
    $<$<AND:$<BOOL:${MFED_UNITY}>,$<CXX_COMPILER_ID:GNU>>:-Wno-subobject-linkage>)
  if(NOT MFED_PORTABLE AND NOT CMAKE_CROSSCOMPILING)
    check_cxx_compiler_flag(-march=native MFED_HAS_MARCH_NATIVE)
    target_compile_options(mfed_flags INTERFACE $<$<BOOL:${MFED_HAS_MARCH_NATIVE}>:-march=native>)
  endif()
  if(MFED_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(mfed_flags INTERFACE ${sanitizers} -fno-omit-frame-pointer)
    target_link_options(mfed_flags INTERFACE ${sanitizers})
  endif()
endif()

# Gives a target our flags, and links it with the library and any further targets.
function(mfed_configure target)
  target_link_libraries(${target} PUBLIC mfed_flags ${ARGN})
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(MFED_UNITY AND count GREATER 1)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
endfunction()

# Gives targets a lower level of optimisation in a Release build. Tests and small examples take
# level 1, since they take far longer to compile than to run.
function(mfed_optimise level)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE
      $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:-O${level}>)
  endforeach()
endfunction()
