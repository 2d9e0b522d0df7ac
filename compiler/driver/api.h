// What the command line and the public library are clients of: load a model, add evidence, and ask.
#pragma once

#include <array>
#include <optional>

#include "compiler/codegen/engine.h"
#include "compiler/front/data/cases.h"
#include "compiler/front/elaborate/elaborate.h"
#include "compiler/infer/answers.h"

namespace qbn {

struct LoadedModel {
  Network network;
  std::vector<Diagnostic> warnings;
  SourcePtr source;  ///< With the next, what it can be read again from.
  Loading loading;
};

/// Any supported format, gzipped or not. The Error that it throws lists every fault in the file.
LoadedModel load_model(const std::string& path, const Loading& loading = {});
LoadedModel parse_model(SourcePtr source, const Loading& loading = {});

struct WrittenModel {
  std::string text;
  std::vector<Diagnostic> warnings;
};

/// In the format that the extension of `path` gives. What that cannot hold is an Error that names it.
WrittenModel write_model(const Network& network, const std::string& path);

constexpr std::array<std::string_view, 7> method_names{"exact",  "ancestral",       "weighted", "gibbs",
                                                       "neural", "neural-weighted", "policy"};
constexpr std::array<std::string_view, 3> engine_names{"auto", "interpreter", "jit"};
std::vector<std::string> question_names();

inline bool has_data(const Request& request) { return !request.data.empty() || request.table; }
inline bool has_sequences(const Request& request) {
  return !request.by.empty() || (request.table && !request.table->starts.empty());
}

namespace elimination {
class Kernels;
}

/// Impossible evidence throws, with Status::Impossible; among many cases, only after the rest are answered.
/// `kernels` keep their code from one call to the next, and are used if they are for the request's engine.
void answer(Network network, const Request& request, Answers& answers,
            std::shared_ptr<elimination::Kernels> kernels = {});

/// What the first question would be compiled to.
std::string emit(Network network, const Request& request, Stage stage);

}  // namespace qbn
