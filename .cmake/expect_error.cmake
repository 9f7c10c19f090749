# A test script. Passes if SOURCE fails to compile with exactly one error, and the compiler's output
# matches the regular expression on each of its `// expect: ` lines.
# Takes COMPILER, the list INCLUDES and SOURCE.
cmake_minimum_required(VERSION 3.25)

set(marker "^ *// expect: *")
file(STRINGS "${SOURCE}" expectations REGEX "${marker}")
if(NOT expectations)
  message(FATAL_ERROR "${SOURCE} has no `// expect: ` line")
endif()

list(TRANSFORM INCLUDES PREPEND -I)
set(ENV{LC_ALL} C)
execute_process(COMMAND "${COMPILER}" -std=c++20 -fsyntax-only -w ${INCLUDES} "${SOURCE}"
  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "${SOURCE} compiled, but must not")
endif()

string(REGEX MATCHALL "error:" errors "${output}")
list(LENGTH errors count)
if(NOT count EQUAL 1)
  message("${output}")
  message(FATAL_ERROR "Expected one error, but got ${count}")
endif()
foreach(line IN LISTS expectations)
  string(REGEX REPLACE "${marker}" "" pattern "${line}")
  if(NOT output MATCHES "${pattern}")
    message("${output}")
    message(FATAL_ERROR "The compiler's output does not match: ${pattern}")
  endif()
endforeach()
