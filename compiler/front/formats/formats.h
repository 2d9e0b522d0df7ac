// Every format of models, by its extensions.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

struct ModelFormat {
  std::string_view extension;
  /// Null for the language itself.
  Network (*read)(const SourcePtr&, std::span<const std::string> definitions, Report&);
  std::string (*write)(const Network&);
};

/// In any letter case, and past any ".gz". A name with no extension is a .qbn.
const ModelFormat& format_of(const std::string& path);
/// Null unless the name has a model's extension.
const ModelFormat* find_format(const std::string& path);
std::vector<std::string> model_extensions();

}  // namespace qbn
