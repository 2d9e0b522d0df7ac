// Finds the files that a model imports.
#pragma once

#include <optional>
#include <span>

#include "compiler/front/elaborate/elaborate.h"

namespace qbn::elaborate {

struct LibraryModule {
  std::string_view name;
  std::string_view text;
};

/// The files of stdlib/, which the build compiles in.
std::span<const LibraryModule> standard_library();

struct ModulePath {
  std::string path;      ///< As messages show it.
  std::string identity;  ///< The same for every way to name one file.
  const LibraryModule* library = nullptr;
};

/// A bare name or "stdlib/NAME" is a library module; any other path starts at the importing file.
ModulePath resolve_import(std::string_view name, bool quoted, Location location);
ModulePath file_module(const std::string& path);
SourcePtr read_module(const ModulePath& module, Location location, const Loading& loading);
/// Nothing for a module in the language. A file that proves to be no model is an Error that quotes none of it.
std::optional<Network> read_foreign_module(const ModulePath& module, const SourcePtr& source, Location location,
                                           Report& report);

}  // namespace qbn::elaborate
