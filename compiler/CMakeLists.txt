# Each layer is a target. tests/layers.sh holds their includes to the same order.
function(qbn_layer name type)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(qbn_${name} ${type} ${sources})
  target_link_libraries(qbn_${name} PUBLIC qbn_options)
endfunction()

qbn_layer(support STATIC support)
target_link_libraries(qbn_support PUBLIC qbn::robin_map PRIVATE qbn::utf8proc qbn::zlib FastFloat::fast_float)

qbn_layer(ir STATIC ir)
target_link_libraries(qbn_ir PUBLIC qbn_support)

# LLVM, CaDiCaL and ANTLR are each private to one target.
qbn_layer(codegen STATIC codegen)
llvm_map_components_to_libnames(llvm_libraries orcjit X86CodeGen AArch64CodeGen)
target_include_directories(qbn_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(qbn_codegen PUBLIC qbn_runtime qbn_support PRIVATE ${llvm_libraries})

qbn_layer(logic STATIC infer/logic)
target_link_libraries(qbn_logic PUBLIC qbn_ir PRIVATE qbn_runtime qbn::cadical)

file(GLOB solver CONFIGURE_DEPENDS infer/*.cpp)
qbn_layer(infer STATIC infer/bounds infer/circuit infer/clauses infer/decision infer/diagram infer/elimination
  infer/emit infer/sampling infer/temporal)
target_sources(qbn_infer PRIVATE ${solver})
target_link_libraries(qbn_infer PUBLIC qbn_logic qbn_codegen)

qbn_layer(syntax STATIC front/syntax)
target_link_libraries(qbn_syntax PUBLIC qbn_support PRIVATE qbn_grammar qbn_runtime)

file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.qbn)
add_custom_command(OUTPUT stdlib.cpp DEPENDS ${modules} ${PROJECT_SOURCE_DIR}/cmake/EmbedStdlib.cmake
  COMMAND ${CMAKE_COMMAND} -DSTDLIB=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=stdlib.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedStdlib.cmake)
qbn_layer(front STATIC front/data front/elaborate front/formats)
target_sources(qbn_front PRIVATE stdlib.cpp)
target_link_libraries(qbn_front PUBLIC qbn_syntax qbn_logic qbn::csv PRIVATE qbn::pugixml FastFloat::fast_float)

qbn_layer(learn STATIC learn)
target_link_libraries(qbn_learn PUBLIC qbn_infer qbn_front)

# As objects, so that a shared library gets all of them. It implements the public headers, and hides the layers below.
qbn_layer(driver OBJECT driver)
target_link_libraries(qbn_driver PUBLIC qbn_support PRIVATE qbn_learn qbn::rapidjson)

# These see only the public headers and support/. The driver joins them when a program is linked.
qbn_layer(cli OBJECT apps/cli)
target_compile_definitions(qbn_cli PRIVATE QBN_VERSION="${PROJECT_VERSION}")
target_link_libraries(qbn_cli PRIVATE qbn_support Boost::program_options)

qbn_layer(c OBJECT apps/c)
target_link_libraries(qbn_c PRIVATE qbn_support)

# It exports only our own names, so that another LLVM in the process never meets this one.
add_library(qbn SHARED)
add_library(qbn::qbn ALIAS qbn)
target_link_libraries(qbn PRIVATE qbn_c qbn_driver)
target_include_directories(qbn INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(qbn INTERFACE cxx_std_20)
target_link_options(qbn PRIVATE
  LINKER:--gc-sections,--as-needed,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(qbn PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

add_executable(qbnc)
add_executable(qbn::qbnc ALIAS qbnc)
set_target_properties(qbnc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} POSITION_INDEPENDENT_CODE OFF)
target_link_libraries(qbnc PRIVATE qbn_cli qbn_driver)
# Relocations, shared libraries and constructors would each take longer than a small model does.
target_link_options(qbnc PRIVATE -no-pie -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--as-needed,-T,${PROJECT_SOURCE_DIR}/cmake/deferred_start.ld)
set_target_properties(qbnc PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/deferred_start.ld)
