#include "compiler/front/formats/formats.h"

#include <algorithm>
#include <filesystem>

#include "compiler/front/formats/bif.h"
#include "compiler/front/formats/dimacs.h"
#include "compiler/front/formats/net.h"
#include "compiler/front/formats/open_psa.h"
#include "compiler/front/formats/pomdp.h"
#include "compiler/front/formats/qbn_writer.h"
#include "compiler/front/formats/uai.h"
#include "compiler/front/formats/xdsl.h"
#include "compiler/front/formats/xmlbif.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

// Weka saves XMLBIF under this extension too.
Network read_either_bif(const SourcePtr& source, Report& report) {
  const std::size_t first = source->text.find_first_not_of(" \t\r\n");
  return first != std::string::npos && source->text[first] == '<' ? read_xmlbif(source, report)
                                                                  : read_bif(source, report);
}

/// For a format that has no params.
template <Network (*read)(const SourcePtr&, Report&)>
Network plain(const SourcePtr& source, std::span<const std::string> definitions, Report& report) {
  if (!definitions.empty()) wrong_call("-D replaces a param, and {} has none", source->name);
  return read(source, report);
}

Network read_either_xml(const SourcePtr& source, std::span<const std::string> definitions, Report& report) {
  return (is_open_psa(*source) ? read_open_psa : plain<read_xmlbif>)(source, definitions, report);
}

constexpr auto formats = std::to_array<ModelFormat>({
    {".qbn", nullptr, write_qbn},
    {".dbn", nullptr, write_dbn},
    {".bif", plain<read_either_bif>, write_bif},
    {".net", plain<read_net>, write_net},
    {".oobn", plain<read_net>, nullptr},
    {".xdsl", plain<read_xdsl>, write_xdsl},
    {".xmlbif", plain<read_xmlbif>, write_xmlbif},
    {".bifxml", plain<read_xmlbif>, write_xmlbif},
    {".xbif", plain<read_xmlbif>, write_xmlbif},
    {".xml", read_either_xml, write_xmlbif},
    {".uai", plain<read_uai>, write_uai},
    {".cnf", plain<read_dimacs>, write_dimacs},
    {".dimacs", plain<read_dimacs>, write_dimacs},
    {".pomdp", plain<read_pomdp>, nullptr},
});

std::string extension_of(const std::string& path) {
  const std::filesystem::path name = fold_case(path);
  return (name.extension() == ".gz" ? name.stem() : name).extension();
}

}  // namespace

const ModelFormat* find_format(const std::string& path) {
  const auto* const found = std::ranges::find(formats, extension_of(path), &ModelFormat::extension);
  return found == formats.end() ? nullptr : found;
}

std::vector<std::string> model_extensions() {
  std::vector<std::string> known(formats.size());
  std::ranges::transform(formats, known.begin(), &ModelFormat::extension);
  return known;
}

const ModelFormat& format_of(const std::string& path) {
  if (const ModelFormat* found = find_format(path)) return *found;
  if (extension_of(path).empty()) return formats[0];
  fail({}, "{} is in no format that qbnc knows: there are {}", path, listing(model_extensions()));
}

}  // namespace qbn
