cmake_minimum_required(VERSION 3.22)
project(qbnc VERSION 0.3.0 DESCRIPTION "A compiler for discrete probabilistic models" LANGUAGES C CXX)

option(QBN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(QBN_PYTHON "Build the Python module" OFF)
option(QBN_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The program, the shared library and the Python module are linked from the same objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# A project that fetches this one often has no build type, and would get it unoptimised.
add_compile_options("$<$<CONFIG:>:-O3;-DNDEBUG>")

include(cmake/Dependencies.cmake)

# What every target of ours is compiled with. Nothing fuses a multiplication and an addition unasked,
# because the engines must agree to the bit.
add_library(qbn_options INTERFACE)
target_include_directories(qbn_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/compiler/include)
target_compile_options(qbn_options INTERFACE
  -Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<BOOL:${QBN_WERROR}>:-Werror>
  -ffp-contract=off -fno-trapping-math -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees overlaps and overruns in std::string and small_vector that are not there.
  target_compile_options(qbn_options INTERFACE -Wno-restrict -Wno-stringop-overread)
endif()
target_link_libraries(qbn_options INTERFACE fmt::fmt-header-only Boost::headers)

add_subdirectory(runtime)
add_subdirectory(grammar)
add_subdirectory(compiler)
if(QBN_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/Package.cmake)
endif()
if(QBN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
