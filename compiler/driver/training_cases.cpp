// The Learner's part that reads the cases of a static model, where a column may name a param; see learn/corpus.h.
#include <algorithm>

#include "compiler/driver/learner.h"
#include "compiler/front/syntax/parse.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace {

bool declares_param(const Source& source, std::string_view name) {
  // Most names can be ruled out without parsing what may be a long text.
  if (source.text.find(name) == std::string::npos) return false;
  Report ignored;
  return std::ranges::any_of(parse_file(source, ignored).statements, [&](const ast::Statement& statement) {
    return statement.kind == ast::Statement::Kind::Param && statement.name.text == name;
  });
}

std::optional<std::size_t> column_of(const CaseReader& reader, std::string_view name) {
  std::vector<std::string_view> names;
  for (const std::string& kept : reader.kept_names()) names.push_back(trim(kept));
  return find_name(NameIndex(std::move(names)), name);
}

}  // namespace

CaseTable Learner::read_cases(Request request, const std::string& weight) const {
  if (!weight.empty()) request.keep.push_back(weight);
  CaseReader reader(request, parameters.network, [&](std::string_view name) {
    return source_ && parameters.network.source_map.main != nullptr && declares_param(*source_, name);
  });
  CaseTable table{request.data, reader.nodes()};
  const std::optional<std::size_t> column = reader.param();
  const std::optional<std::size_t> weights = weight.empty() ? std::nullopt : column_of(reader, weight);
  if (!weight.empty() && (!weights || column)) wrong_call("--weight takes one column, beside columns for nodes");
  if (column) {
    const std::string param(trim(reader.kept_names()[*column]));
    if (!table.nodes.empty()) {
      fail({},
           "the data has a column for the param {}, so it can have none for a node such as {}; --keep passes over a "
           "column",
           param, parameters.network.nodes[table.nodes[0]].name);
    }
    corpus_ = std::make_shared<learn::Corpus>(parameters, param, [this, param](const std::string& definition) {
      Loading loading = loading_;
      std::erase_if(loading.definitions,
                    [&](std::string_view each) { return trim(each.substr(0, each.find('='))) == param; });
      loading.definitions.push_back(definition);
      return Learner(parse_model(source_, loading), refit_).parameters;
    });
  }
  constexpr std::size_t block_rows = 4096;
  for (CaseBlock block; reader.read(block, block_rows);) {
    runtime::poll();
    table.cells.insert(table.cells.end(), block.cells.begin(), block.cells.end());
    if (block.sets && block.sets->size() > table.sets.size()) table.sets = *block.sets;
    for (std::size_t row = 0; row < block.rows; ++row) {
      if (column) {
        const Source line{table.name, block.kept_in(row)[*column], block.lines[row]};
        if (trim(line.text).empty()) continue;
        corpus_->add(line.text, whole(line));
      }
      if (weights) table.weights.push_back(parse_weight(block.kept_in(row)[*weights], table.name, block.lines[row]));
      table.lines.push_back(block.lines[row]);
    }
  }
  table.rows = table.lines.size();
  return table;
}

}  // namespace qbn
