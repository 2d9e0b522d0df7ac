#include "compiler/front/elaborate/modules.h"

#include <algorithm>
#include <filesystem>

#include "compiler/front/formats/formats.h"
#include "compiler/front/syntax/parse.h"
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
    if (find_format(std::string(name)) == nullptr)
      fail(location, "only a model can be imported, and the name of one ends in {}", listing(model_extensions()));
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

std::optional<Network> read_foreign_module(const ModulePath& module, const SourcePtr& source, Location location,
                                           Report& report) {
  const ModelFormat& format = format_of(module.path);
  // A symbolic link named like a model may lead to any file, so the real path must have a model's extension too.
  if (format.read == nullptr && find_format(module.identity) == &format) return std::nullopt;
  try {
    Report own;
    std::optional<Network> network;
    if (format.read != nullptr) network = format.read(source, {}, own);
    if (format.read == nullptr) parse_file(*source, own);
    for (Diagnostic& warning : own.conclude()) {
      if (network) report.add(std::move(warning));
    }
    return network;
  } catch (const Error& error) {
    throw Error(error.status(), location,
                fmt::format("this file does not read as a model; 'qbnc check {}' says why", module.path));
  }
}

}  // namespace qbn::elaborate
