# The tool and the runtime must fit together. Debian's 4.7 and 4.9 do; from 4.10 on they must be
# of one release. CMAKE_PREFIX_PATH can point to another pair.
find_program(ANTLR_TOOL antlr4 REQUIRED)
execute_process(COMMAND ${ANTLR_TOOL} OUTPUT_VARIABLE banner)
string(REGEX MATCH "Version ([0-9]+\\.[0-9]+)" found "${banner}")
set(tool_version "${CMAKE_MATCH_1}")
set(runtime_version 4.9)
if(EXISTS ${QBN_antlr_INCLUDE_DIR}/Version.h)
  file(STRINGS ${QBN_antlr_INCLUDE_DIR}/Version.h minor REGEX "define ANTLRCPP_VERSION_MINOR")
  string(REGEX REPLACE ".* " "4." runtime_version "${minor}")
endif()
if(NOT found OR (NOT tool_version VERSION_EQUAL runtime_version
                 AND (tool_version VERSION_GREATER 4.9 OR runtime_version VERSION_GREATER 4.9)))
  message(FATAL_ERROR "The ANTLR tool '${tool_version}' (${ANTLR_TOOL}) does not fit the runtime "
                      "${runtime_version} (${QBN_antlr_INCLUDE_DIR}). Set CMAKE_PREFIX_PATH to a matching pair.")
endif()

set(generated QbnParser.cpp QbnParser.h)
list(TRANSFORM generated PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_command(OUTPUT ${generated} DEPENDS Qbn.g4 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND ${ANTLR_TOOL} -Dlanguage=Cpp -Werror -no-listener -package qbn -o ${CMAKE_CURRENT_BINARY_DIR} Qbn.g4)

add_library(qbn_grammar STATIC ${generated})
target_include_directories(qbn_grammar SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(qbn_grammar PRIVATE -w -fno-char8_t -ffunction-sections)
target_link_libraries(qbn_grammar PUBLIC qbn::antlr qbn::uuid)
