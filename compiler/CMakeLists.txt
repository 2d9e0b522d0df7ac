# A library from every source in some folders.
function(qbn_stage name)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX /main.cpp$)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC qbn_options)
endfunction()

qbn_stage(qbn_support support)
target_link_libraries(qbn_support PRIVATE qbn::utf8proc qbn::zlib)

# ANTLR and LLVM are each private to one target.
qbn_stage(qbn_syntax syntax)
target_link_libraries(qbn_syntax PUBLIC qbn_support PRIVATE qbn_grammar qbn_runtime)

qbn_stage(qbn_codegen codegen)
llvm_map_components_to_libnames(llvm_libraries orcjit X86CodeGen AArch64CodeGen)
target_include_directories(qbn_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(qbn_codegen PUBLIC qbn_runtime qbn_support PRIVATE ${llvm_libraries})

file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.qbn)
add_custom_command(OUTPUT stdlib.cpp DEPENDS ${modules} ${PROJECT_SOURCE_DIR}/cmake/EmbedStdlib.cmake
  COMMAND ${CMAKE_COMMAND} -DSTDLIB=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=stdlib.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedStdlib.cmake)

qbn_stage(qbn_core agent api circuit data elaborate exact formats gibbs graph learn sampling search standalone
  temporal tools)
target_sources(qbn_core PRIVATE stdlib.cpp)
target_link_libraries(qbn_core PUBLIC qbn_syntax qbn_codegen qbn::csv PRIVATE qbn::cadical qbn::pugixml FastFloat::fast_float)

# The C interface takes the options and the JSON from here too.
qbn_stage(qbn_cli cli)
target_link_libraries(qbn_cli PUBLIC qbn_core PRIVATE qbn::rapidjson)

file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_library(qbn_library OBJECT ${sources})
target_link_libraries(qbn_library PUBLIC qbn_cli)

# It exports only our own names, so that another LLVM in the process never meets this one.
add_library(qbn SHARED)
add_library(qbn::qbn ALIAS qbn)
target_link_libraries(qbn PRIVATE qbn_library)
target_include_directories(qbn INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(qbn INTERFACE cxx_std_20)
target_link_options(qbn PRIVATE
  LINKER:--gc-sections,--as-needed,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(qbn PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

add_executable(qbnc cli/main.cpp)
add_executable(qbn::qbnc ALIAS qbnc)
set_target_properties(qbnc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} POSITION_INDEPENDENT_CODE OFF)
target_compile_definitions(qbnc PRIVATE QBN_VERSION="${PROJECT_VERSION}")
target_link_libraries(qbnc PRIVATE qbn_cli Boost::program_options)
# Relocations, shared libraries and constructors would each take longer than a small model does.
target_link_options(qbnc PRIVATE -no-pie -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--as-needed,-T,${PROJECT_SOURCE_DIR}/cmake/deferred_start.ld)
set_target_properties(qbnc PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/deferred_start.ld)
