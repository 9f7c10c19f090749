# Each mfed_require_* defines a dependency's usual target: from the enclosing project if that has
# it, else from the system, else from a pinned download.
include(FetchContent)

# Downloads sources without running their build, and sets <name>_SOURCE_DIR. `pin` is the commit of a
# git repository, or the SHA-256 of an archive that its makers uploaded. An archive that a host makes
# on request will not do, since its bytes can change.
macro(mfed_download name url pin)
  message(STATUS "mfed: ${name} is not installed; downloading it")
  if("${url}" MATCHES "[.]git$")
    FetchContent_Declare(${name} GIT_REPOSITORY ${url} GIT_TAG ${pin} GIT_SUBMODULES ""
      SOURCE_SUBDIR no-build)
  else()
    FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${pin} SOURCE_SUBDIR no-build)
  endif()
  FetchContent_MakeAvailable(${name})
endmacro()

function(mfed_import_headers target directory)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${directory}")
endfunction()

function(mfed_require_eigen)
  if(TARGET Eigen3::Eigen)
    return()
  endif()
  # No version request is accepted by both Eigen 3.4 and Eigen 5, so the check comes afterwards.
  find_package(Eigen3 QUIET NO_MODULE)
  if(NOT Eigen3_FOUND)
    mfed_download(eigen https://gitlab.com/libeigen/eigen.git
      3147391d946bb4b6c68edd901f2add6ac1f31f8c)  # 3.4.0
    mfed_import_headers(Eigen3::Eigen "${eigen_SOURCE_DIR}")
  elseif(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "mfed needs Eigen 3.4 or later, but ${Eigen3_DIR} holds ${Eigen3_VERSION}. "
      "Set Eigen3_DIR to a newer one, or CMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON to download one.")
  else()
    message(STATUS "mfed: using Eigen ${Eigen3_VERSION}")
  endif()
endfunction()

# For a library of headers in include/ whose target is <package>::<package>.
function(mfed_require_headers package version url pin)
  if(NOT TARGET ${package}::${package})
    find_package(${package} ${version} QUIET)
  endif()
  if(NOT TARGET ${package}::${package})
    string(TOLOWER ${package} name)
    mfed_download(${name} ${url} ${pin})
    mfed_import_headers(${package}::${package} "${${name}_SOURCE_DIR}/include")
  endif()
endfunction()

function(mfed_require_json)
  mfed_require_headers(nlohmann_json 3.11
    https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
    d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d)
endfunction()

function(mfed_require_cli11)
  mfed_require_headers(CLI11 2.1 https://github.com/CLIUtils/CLI11.git
    6c7b07a878ad834957b98d0f9ce1dbe0cb204fc9)  # 2.4.2
endfunction()

# A macro, because a language cannot be enabled inside a function.
macro(mfed_require_zlib)
  if(NOT TARGET ZLIB::ZLIB)
    find_package(ZLIB QUIET)
  endif()
  if(NOT TARGET ZLIB::ZLIB)
    mfed_download(zlib https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
      9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
    enable_language(C)
    file(GLOB mfed_zlib_sources "${zlib_SOURCE_DIR}/*.c")
    add_library(mfed_zlib STATIC ${mfed_zlib_sources})
    add_library(ZLIB::ZLIB ALIAS mfed_zlib)
    target_include_directories(mfed_zlib SYSTEM PUBLIC "${zlib_SOURCE_DIR}")
    target_compile_definitions(mfed_zlib PRIVATE $<$<BOOL:${UNIX}>:HAVE_UNISTD_H>)
  endif()
endmacro()

# Defines mfed_<name> for a small compiled library that is included as `header`. In the download,
# <name>.h lies in `folder`, and the further arguments match the sources there.
macro(mfed_require_compiled name header url pin folder)
  find_path(MFED_${name}_INCLUDE ${header})
  find_library(MFED_${name}_LIBRARY ${name})
  if(MFED_${name}_INCLUDE AND MFED_${name}_LIBRARY)
    mfed_import_headers(mfed_${name} "${MFED_${name}_INCLUDE}")
    target_link_libraries(mfed_${name} INTERFACE "${MFED_${name}_LIBRARY}")
  else()
    mfed_download(${name} ${url} ${pin})
    enable_language(C)
    set(mfed_sources ${ARGN})
    list(TRANSFORM mfed_sources PREPEND "${${name}_SOURCE_DIR}/${folder}/")
    file(GLOB mfed_sources ${mfed_sources})
    add_library(mfed_${name} STATIC ${mfed_sources})
    configure_file("${${name}_SOURCE_DIR}/${folder}/${name}.h" "${${name}_BINARY_DIR}/${header}" COPYONLY)
    target_include_directories(mfed_${name} SYSTEM PUBLIC "${${name}_BINARY_DIR}")
  endif()
endmacro()

# Defines mfed_text: the libraries with which the programs decode text, fold names and read numbers.
macro(mfed_require_text)
  find_package(Iconv REQUIRED)
  mfed_require_compiled(uchardet uchardet/uchardet.h
    https://www.freedesktop.org/software/uchardet/releases/uchardet-0.0.7.tar.xz
    3fc79408ae1d84b406922fa9319ce005631c95ca0f34b205fad867e8b30e45b1 src *.cpp LangModels/*.cpp)
  mfed_require_compiled(utf8proc utf8proc.h
    https://github.com/JuliaStrings/utf8proc.git
    1cb28a66ca79a0845e99433fd1056257456cef8b . utf8proc.c)  # 2.8.0
  if(NOT TARGET FastFloat::fast_float)
    find_package(FastFloat QUIET)
  endif()
  if(NOT TARGET FastFloat::fast_float)
    mfed_download(fast_float https://github.com/fastfloat/fast_float.git
      50a80a73ab2ab256ba1c3bf86923ddd8b4202bc7)  # 8.0.2
    mfed_import_headers(FastFloat::fast_float "${fast_float_SOURCE_DIR}/include")
  endif()
  add_library(mfed_text INTERFACE)
  target_link_libraries(mfed_text INTERFACE Iconv::Iconv mfed_uchardet mfed_utf8proc FastFloat::fast_float)
endmacro()

# Defines mfed_workbooks: libzip and Expat, which read .xlsx. Without them that format is refused.
function(mfed_find_workbooks)
  add_library(mfed_workbooks INTERFACE)
  find_package(EXPAT QUIET)
  find_path(MFED_zip_INCLUDE zipconf.h)
  find_library(MFED_zip_LIBRARY zip)
  if(EXPAT_FOUND AND MFED_zip_INCLUDE AND MFED_zip_LIBRARY)
    mfed_import_headers(mfed_zip "${MFED_zip_INCLUDE}")
    target_link_libraries(mfed_workbooks INTERFACE mfed_zip "${MFED_zip_LIBRARY}" EXPAT::EXPAT)
    target_compile_definitions(mfed_workbooks INTERFACE MFED_HAS_WORKBOOKS)
  else()
    message(STATUS "mfed: libzip or Expat is not installed, so the programs will not read .xlsx")
  endif()
endfunction()

# Defines mfed_tissue_files: HDF5 for .h5 and .h5ad, and stb for pictures. Without one of them, its
# formats are refused. FindHDF5 is not used, because it needs a C compiler.
function(mfed_find_tissue_files)
  add_library(mfed_tissue_files INTERFACE)
  find_path(MFED_hdf5_INCLUDE hdf5.h PATH_SUFFIXES hdf5/serial)
  find_library(MFED_hdf5_LIBRARY NAMES hdf5_serial hdf5)
  find_path(MFED_stb_INCLUDE stb/stb_image.h)
  find_library(MFED_stb_LIBRARY stb)
  foreach(name hdf5 stb)
    if(MFED_${name}_INCLUDE AND MFED_${name}_LIBRARY)
      string(TOUPPER ${name} upper)
      mfed_import_headers(mfed_${name} "${MFED_${name}_INCLUDE}")
      target_link_libraries(mfed_tissue_files INTERFACE mfed_${name} "${MFED_${name}_LIBRARY}")
      target_compile_definitions(mfed_tissue_files INTERFACE MFED_HAS_${upper})
    else()
      message(STATUS "mfed: lib${name}-dev is not installed, so the programs will refuse its formats")
    endif()
  endforeach()
endfunction()

# Defines mfed_catch: Catch2 2 or 3, with its main function.
function(mfed_require_catch)
  find_package(Catch2 QUIET)
  if(Catch2_FOUND AND Catch2_VERSION VERSION_GREATER_EQUAL 3)
    add_library(mfed_catch INTERFACE)
    target_link_libraries(mfed_catch INTERFACE Catch2::Catch2WithMain)
    return()
  endif()
  if(NOT Catch2_FOUND)
    mfed_download(catch2 https://github.com/catchorg/Catch2.git
      182c910b4b63ff587a3440e08f84f70497e49a81)  # 2.13.10
    mfed_import_headers(Catch2::Catch2 "${catch2_SOURCE_DIR}/single_include")
  endif()
  set(main "${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp")
  file(CONFIGURE OUTPUT "${main}" CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(mfed_catch STATIC "${main}")
  target_link_libraries(mfed_catch PUBLIC Catch2::Catch2)
  target_compile_features(mfed_catch PUBLIC cxx_std_20)
  # The runner does no heavy work, and optimising it takes longer than most tests do.
  target_compile_options(mfed_catch PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
endfunction()
