# A library from every source in some folders.
function(qbn_stage name)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC qbn_options)
endfunction()

qbn_stage(qbn_support support)
target_link_libraries(qbn_support PRIVATE qbn::utf8proc qbn::zlib)

# ANTLR and LLVM are each private to one target.
qbn_stage(qbn_syntax syntax)
target_link_libraries(qbn_syntax PUBLIC qbn_support PRIVATE qbn_grammar)

qbn_stage(qbn_codegen codegen)
llvm_map_components_to_libnames(llvm_libraries orcjit native)
target_include_directories(qbn_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(qbn_codegen PUBLIC qbn_runtime qbn_support PRIVATE ${llvm_libraries})

file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.qbn)
add_custom_command(OUTPUT stdlib.cpp DEPENDS ${modules} ${PROJECT_SOURCE_DIR}/cmake/EmbedStdlib.cmake
  COMMAND ${CMAKE_COMMAND} -DSTDLIB=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=stdlib.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedStdlib.cmake)

qbn_stage(qbn agent api circuit data elaborate exact formats gibbs graph learn sampling search temporal tools)
target_sources(qbn PRIVATE stdlib.cpp)
target_link_libraries(qbn PUBLIC qbn_syntax qbn_codegen qbn::csv PRIVATE qbn::cadical qbn::pugixml FastFloat::fast_float)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(qbnc ${sources})
set_target_properties(qbnc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(qbnc PRIVATE QBN_VERSION="${PROJECT_VERSION}")
target_link_libraries(qbnc PRIVATE qbn Boost::program_options qbn::rapidjson)
# Relocations, shared libraries and constructors would each take longer than a small model does.
target_link_options(qbnc PRIVATE -no-pie -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--as-needed,-T,${PROJECT_SOURCE_DIR}/cmake/deferred_start.ld)
set_target_properties(qbnc PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/deferred_start.ld)
