# The program `fuzz`, and a short run of each target as a test. See README.md here.
if(NOT MFED_SANITIZE OR NOT MFED_EXAMPLES OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "MFED_FUZZ needs clang, MFED_SANITIZE and MFED_EXAMPLES")
endif()

# Coverage must guide the study reader too, but the rest of its program is not needed.
file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/cli/mfed/study/*.cpp"
  "${PROJECT_SOURCE_DIR}/examples/cli/mfed/tables/*.cpp")
add_executable(fuzz fuzz.cpp readers.cpp saved_models.cpp studies.cpp ${sources}
  "${PROJECT_SOURCE_DIR}/examples/cli/mfed-stream/data/frame_table.cpp")
if(MFED_FUZZ STREQUAL "short")
  target_compile_options(fuzz PRIVATE -O0)  # It takes far longer to compile than to run.
elseif(NOT MFED_FUZZ STREQUAL "long")
  message(FATAL_ERROR "MFED_FUZZ is \"${MFED_FUZZ}\"; it must be OFF, short or long")
endif()
mfed_configure(fuzz mfed_testing mfed_support)
target_compile_options(fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
target_compile_options(mfed_support PRIVATE -fsanitize=fuzzer-no-link)

file(GLOB targets CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/seeds" seeds/*)
foreach(target IN LISTS targets)
  add_test(NAME fuzz_${target} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/one_target.sh"
    $<TARGET_FILE:fuzz> ${target} -seed=1 -runs=2000)
  set_tests_properties(fuzz_${target} PROPERTIES LABELS fuzz TIMEOUT 1200)
endforeach()
