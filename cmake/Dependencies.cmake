# scripts/setup lists the Debian packages. Static archives are preferred throughout: each shared
# library adds about 0.2 ms to a run, and a small model is answered in one.

find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)
find_package(FastFloat REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

# Makes the target qbn::NAME from a header and, unless it is header-only, a library.
function(qbn_import name header)
  cmake_parse_arguments(ARG "" "LIBRARY;SUBFOLDER" "" ${ARGN})
  find_path(QBN_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARG_SUBFOLDER} REQUIRED)
  add_library(qbn::${name} INTERFACE IMPORTED)
  target_include_directories(qbn::${name} INTERFACE ${QBN_${name}_INCLUDE_DIR})
  if(ARG_LIBRARY)
    find_library(QBN_${name}_LIBRARY NAMES lib${ARG_LIBRARY}.a ${ARG_LIBRARY} REQUIRED)
    find_library(QBN_${name}_SHARED ${ARG_LIBRARY} REQUIRED)
    # Not every static archive can go into a shared object.
    target_link_libraries(qbn::${name} INTERFACE
      "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${QBN_${name}_LIBRARY},${QBN_${name}_SHARED}>")
  endif()
endfunction()

qbn_import(antlr antlr4-runtime.h LIBRARY antlr4-runtime SUBFOLDER antlr4-runtime)
qbn_import(cadical cadical.hpp LIBRARY cadical)
qbn_import(csv csv.h LIBRARY csv)
qbn_import(pugixml pugixml.hpp LIBRARY pugixml)
qbn_import(rapidjson rapidjson/writer.h)
qbn_import(robin_map tsl/robin_map.h)
qbn_import(utf8proc utf8proc.h LIBRARY utf8proc)
qbn_import(uuid uuid/uuid.h LIBRARY uuid)
qbn_import(zlib zlib.h LIBRARY z)
qbn_import(zstd zstd.h LIBRARY zstd)

get_target_property(llvm_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM llvm_needs REPLACE "^ZLIB::ZLIB$" qbn::zlib)
list(TRANSFORM llvm_needs REPLACE ".*zstd.*" qbn::zstd)
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${llvm_needs}")
