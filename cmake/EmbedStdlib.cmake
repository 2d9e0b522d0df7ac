# Run as a script: writes OUTPUT, a C++ file that holds every module in the folder STDLIB.
file(GLOB modules ${STDLIB}/*.qbn)
set(entries "")
foreach(module ${modules})
  get_filename_component(name ${module} NAME_WE)
  file(READ ${module} text)
  string(APPEND entries "      {\"${name}\", R\"qbn(${text})qbn\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"compiler/front/elaborate/modules.h\"

std::span<const qbn::elaborate::LibraryModule> qbn::elaborate::standard_library() {
  static constexpr LibraryModule modules[] = {
${entries}  };
  return modules;
}
")
