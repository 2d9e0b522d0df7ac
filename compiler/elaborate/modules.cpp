#include "compiler/elaborate/modules.h"

#include <algorithm>
#include <filesystem>

#include "compiler/support/error.h"
#include "compiler/support/text.h"

namespace qbn::elaborate {

ModulePath file_module(const std::string& path) {
  std::error_code error;
  const std::filesystem::path canonical = std::filesystem::weakly_canonical(path, error);
  return {path, error ? path : canonical.string()};
}

ModulePath resolve_import(std::string_view name, bool quoted, Location location) {
  constexpr std::string_view folder = "stdlib/";
  constexpr std::string_view extension = ".qbn";
  if (quoted && !name.starts_with(folder)) {
    return file_module((std::filesystem::path(location.source->name).parent_path() / name).string());
  }
  if (name.starts_with(folder)) name.remove_prefix(folder.size());
  if (name.ends_with(extension)) name.remove_suffix(extension.size());
  const auto library = standard_library();
  const auto found = std::ranges::find(library, name, &LibraryModule::name);
  if (found == library.end()) {
    std::vector<std::string> names;
    for (const LibraryModule& module : library) names.emplace_back(module.name);
    fail(location, "the standard library has {}, but no '{}' (a file's path goes in double quotes){}", listing(names),
         name, suggestion(name, names));
  }
  const std::string path = fmt::format("{}{}{}", folder, name, extension);
  return {path, path, &*found};
}

SourcePtr read_module(const ModulePath& module, Location location, const Loading& loading) {
  if (module.library == nullptr) return loading.read_import(module.path, location);
  return std::make_shared<const Source>(Source{module.path, std::string(module.library->text), 1, true});
}

}  // namespace qbn::elaborate
