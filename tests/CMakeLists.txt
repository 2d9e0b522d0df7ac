find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp)
add_executable(qbn_tests ${sources})
target_link_libraries(qbn_tests PRIVATE qbn_c qbn_driver qbn_learn doctest::doctest)
target_compile_definitions(qbn_tests PRIVATE QBN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" QBN_BINARY="$<TARGET_FILE:qbnc>")
add_dependencies(qbn_tests qbnc)

# A test for each file, so that they run side by side.
file(GLOB suites CONFIGURE_DEPENDS unit/*.cpp)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME ${name} COMMAND qbn_tests --source-file=*/unit/${name}.cpp)
endforeach()

add_executable(qbn_bench bench/in_memory.cpp)
target_link_libraries(qbn_bench PRIVATE qbn_driver qbn_learn)
set_target_properties(qbn_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh)
add_test(NAME limits COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/limits.sh ${PROJECT_BINARY_DIR})
set_tests_properties(limits PROPERTIES SKIP_RETURN_CODE 77 COST 100)
foreach(name installed aarch64)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/${name}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# scripts/fuzz links it. Any build compiles it, so that it stays up to date.
add_library(qbn_fuzz_readers OBJECT fuzz/readers.cpp)
target_link_libraries(qbn_fuzz_readers PUBLIC qbn_learn)
add_executable(qbn_fuzz EXCLUDE_FROM_ALL)
target_link_libraries(qbn_fuzz PRIVATE qbn_fuzz_readers qbn_driver)
target_link_options(qbn_fuzz PRIVATE -fsanitize=fuzzer)

# The test `installed` links it. This puts it under the same warnings and linter as the rest.
add_library(qbn_example OBJECT ${PROJECT_SOURCE_DIR}/examples/embedding/from_cpp.cpp)
target_link_libraries(qbn_example PRIVATE qbn_options)
