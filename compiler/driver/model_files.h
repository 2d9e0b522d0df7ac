// Networks from and to the text of any supported format.
#pragma once

#include "compiler/front/elaborate/elaborate.h"

namespace qbn {

struct LoadedModel {
  Network network;
  std::vector<Diagnostic> warnings;
  SourcePtr source;  ///< With `loading`, what it can be read again from.
  Loading loading;
  std::string path = "the model";  ///< As the user gave it, for reports.
};

/// The extension of the source's name gives the format. The Error that it throws lists every fault in the file.
LoadedModel parse_model(const SourcePtr& source, const Loading& loading = {});

struct WrittenModel {
  std::string text;
  std::vector<Diagnostic> warnings;
};

/// In the format that the extension of `path` gives. What that cannot hold is an Error that names it.
WrittenModel write_model(const Network& network, const std::string& path);

}  // namespace qbn
