// A libFuzzer target for the reader of the extension in QBN_FUZZ; see scripts/fuzz. A reader may only
// refuse its input with an Error, and what it accepts must be a sound network.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "compiler/driver/model_files.h"
#include "compiler/front/data/cases.h"
#include "compiler/ir/factor_graph.h"
#include "runtime/interrupt.h"

namespace {

using namespace qbn;

void read_model(const std::string& extension, std::string text) {
  const Loading loading{
      .read_import = [](const std::string& path, Location) { return make_source(path, "param p = ?"); }};
  Network network = parse_model(make_source("model." + extension, std::move(text)), loading).network;
  for (const Network* slice : slices_of(network)) lower_to_factors(*slice, Reading::Probabilities);
}

void read_data(const std::string& extension, const std::string& text) {
  static const Network network =
      parse_model(
          make_source("m.qbn", "node sky: {sunny, NA, \"a, b\"} ~ any; node wet: bool ~ any; node \"2\": 0..2 ~ any"))
          .network;
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("qbn-fuzz-{}.{}", getpid(), extension);
  const std::unique_ptr<const std::filesystem::path, void (*)(const std::filesystem::path*)> remover(
      &path, [](const std::filesystem::path* file) { std::filesystem::remove(*file); });
  std::ofstream(path, std::ios::binary) << text;
  CaseReader reader({.data = path, .keep = std::vector<std::string>(extension == "csv" ? text.size() % 2 : 0, "id")},
                    network);
  for (CaseBlock block; reader.read(block, 3);) {
    if (block.cells.size() != block.rows * reader.nodes().size()) std::abort();
    for (std::size_t i = 0; i < block.cells.size(); ++i) {
      if (block.cells[i] < unobserved ||
          block.cells[i] >= network.nodes[reader.nodes()[i % reader.nodes().size()]].states())
        std::abort();
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT(readability-identifier-naming)
  const char* chosen = std::getenv("QBN_FUZZ");
  const std::string extension = chosen != nullptr ? chosen : "qbn";
  // A loop may rightly run for seconds, but teaches the fuzzer nothing.
  runtime::Interrupt interrupt([] { return false; });
  const runtime::Interrupt::Scope scope(&interrupt);
  try {
    extension == "csv" || extension == "evid" ? read_data(extension, {bytes, size})
                                              : read_model(extension, {bytes, size});
  } catch (const Error&) {
    return 0;
  } catch (const runtime::Interrupted&) {
    return -1;
  }
  return 0;
}
