# Builds the three programs beside this file against an installed qbnc or, with
# -DQBN_GIT=URL, against one that is fetched and built along with them.
cmake_minimum_required(VERSION 3.22)
project(lawn LANGUAGES C CXX)

if(QBN_GIT)
  include(FetchContent)
  FetchContent_Declare(qbnc GIT_REPOSITORY ${QBN_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(qbnc)
else()
  find_package(qbn REQUIRED)
endif()

add_executable(from_cpp from_cpp.cpp)
target_link_libraries(from_cpp PRIVATE qbn::qbn)

add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE qbn::qbn)

set(model ${PROJECT_SOURCE_DIR}/../sprinkler.qbn)
add_custom_command(OUTPUT lawn.o lawn.h DEPENDS ${model}
  COMMAND qbn::qbnc build ${model} --inputs sky,sprinkler --outputs rain -o lawn)
add_executable(ahead_of_time ahead_of_time.c lawn.o lawn.h)
target_include_directories(ahead_of_time PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(ahead_of_time PRIVATE m)
