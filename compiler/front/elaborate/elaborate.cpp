#include "compiler/front/elaborate/elaborate.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compiler/front/elaborate/cancelled.h"
#include "compiler/front/elaborate/declarations.h"
#include "compiler/front/elaborate/directives.h"
#include "compiler/front/elaborate/distribution.h"
#include "compiler/front/elaborate/fitted.h"
#include "compiler/front/elaborate/time.h"
#include "compiler/front/syntax/parse.h"
#include "compiler/support/text.h"

namespace qbn {
namespace elaborate {
namespace {

std::vector<Override> read_overrides(std::span<const std::string> definitions, Network& network) {
  std::vector<Override> overrides;
  for (const std::string& definition : definitions) {
    const std::size_t split = definition.find('=');
    if (split == std::string::npos) wrong_call("-D takes NAME=VALUE, and '{}' has no '='", definition);
    const Location whole = network.add_source("-D", definition);
    const std::string_view name = trim(whole.text().substr(0, split));
    if (std::ranges::count(overrides, name, [](const Override& each) { return each.name.text(); }) > 0)
      wrong_call("-D gives {} two values", name);
    overrides.push_back({{whole.source, static_cast<std::uint32_t>(name.data() - whole.text().data()),
                          static_cast<std::uint32_t>(name.size())},
                         parse_expression(*whole.source, split + 1)});
  }
  return overrides;
}

void check_overrides(const std::vector<Override>& overrides, const std::vector<Deferred*>& constants) {
  std::vector<std::string> params;
  for (const Deferred* constant : constants) {
    if (constant->kind == Deferred::Kind::Param) params.emplace_back(constant->name);
  }
  for (const Override& given : overrides) {
    if (given.used) continue;
    throw Error(Status::WrongCall, given.name,
                fmt::format("the model has no param '{}'; it has {}{}", given.name.text(),
                            params.empty() ? "none" : listing(params), suggestion(given.name.text(), params)));
  }
}

void add_nodes(const Declarations& declarations, Evaluator& evaluator, Slices& slices, Report& report) {
  Network& network = slices.interleaved;
  std::vector<TypePtr> types;
  std::unordered_set<std::string_view> names(declarations.nodes.size());
  network.nodes.reserve(declarations.nodes.size() * (evaluator.dynamic ? 2 : 1));
  for (const auto& [member, placed] : declarations.nodes) {
    Node& node = network.nodes.emplace_back(Node{member->name, member->location});
    types.emplace_back();
    report.attempt([&, member = member] {
      types.back() = evaluator.value_of(*member, member->location).as<Formula>()->type;
      node.domain = types.back()->domain;
      // Two files may each declare a name, and quotes can imitate an index.
      if (!names.insert(member->name).second) fail(member->location, "there are two nodes named {}", member->name);
    });
    if (!node.domain) node.domain = evaluator.types().boolean()->domain;
    if (evaluator.dynamic) network.nodes.push_back({"prev " + node.name, node.location, node.domain});
  }
  for (const ForeignModel& model : declarations.foreign_models) add_foreign_model(model, evaluator.dynamic, slices);
  std::vector<State> scratch(network.nodes.size());
  std::uint64_t cells = 0;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!types[i] || declarations.nodes[i].second.statement == nullptr) continue;
    const NodeId id = declarations.nodes[i].first->node;
    const ast::Statement& statement = *declarations.nodes[i].second.statement;
    const auto define = [&](const ast::Expression& written, bool is_function) {
      const Value value =
          evaluator.evaluate(written, *declarations.nodes[i].second.scope, {types[i].get(), is_function});
      define_node({network, id, *types[i], evaluator, scratch, report, cells}, value, is_function);
    };
    if (statement.expressions.size() > 2) {
      const Node undefined = network.nodes[id];
      report.attempt([&] {
        if (!evaluator.dynamic)
          fail(statement.expressions[2].location, "'initially' is for dynamic networks, whose files end in .dbn");
        define(statement.expressions[2], false);
      });
      slices.initial.emplace(id, std::exchange(network.nodes[id], undefined));
    }
    report.attempt([&] { define(statement.expressions[1], statement.is_function); });
  }
}

using Blocks = std::span<const ast::Statement* const>;

/// The model as its declarations give it. `finish` sees it while the syntax of its `fitted` blocks still lives.
Network build_model(SourcePtr source, const Loading& loading, bool dynamic, Report& report,
                    const std::function<void(Network&, Blocks)>& finish) {
  Slices slices;
  Network& network = slices.interleaved;
  std::vector<Override> overrides = read_overrides(loading.definitions, network);
  Evaluator evaluator(dynamic, loading.refit);
  Declarations declarations(evaluator, report, overrides, loading);
  declarations.declare_main(std::move(source));
  std::ranges::copy(declarations.sources, std::back_inserter(network.sources));
  if (!report.failed()) check_overrides(overrides, declarations.constants);

  add_nodes(declarations, evaluator, slices, report);
  add_directives(declarations, evaluator, network, report);
  for (const Placed& placed : declarations.agents) {
    report.attempt([&] { slices.agent = evaluator.evaluate(placed.statement->expressions[0], *placed.scope); });
  }
  for (Deferred* constant : declarations.constants) report.attempt([&] { evaluator.force(*constant); });
  for (const Location row : evaluator.unreached_rows()) {
    if (!row.source->is_library)
      report.warn(row, "this row is never reached: the rows above it match all that it does");
  }
  for (auto& [place, warning] : evaluator.warnings) {
    if (!warning.first.source->is_library) report.warn(warning.first, std::move(warning.second));
  }
  if (!dynamic) sort_nodes(network, report);
  Network model = dynamic ? separate_slices(std::move(slices), report) : std::move(network);
  model.source_map = std::move(declarations.source_map);
  model.source_map.main = declarations.sources[0].get();
  model.source_map.names = std::move(evaluator.unknowns);
  for (const ast::Statement* block : declarations.fitted_blocks)
    model.source_map.fitted_blocks.push_back(block->location);
  if (finish && !declarations.fitted_blocks.empty() && !report.failed()) finish(model, declarations.fitted_blocks);
  return model;
}

void refuse_cancelled_params(const SourcePtr& source, const Loading& loading, const Network& model, Blocks blocks,
                             Report& report) {
  for (const SourceMap::Override& param : model.source_map.overrides) {
    Loading others = loading;
    std::erase_if(others.definitions, [&](std::string_view definition) {
      return trim(definition.substr(0, definition.find('='))) == param.name;
    });
    // The other definitions may need this one. The nodes that can be built without it are still compared.
    std::optional<Network> without;
    try {
      Report ignored;
      without = build_model(source, others, model.is_dynamic(), ignored, {});
    } catch (const Error& error) {
      if (error.status() == Status::Cancelled) throw;
      continue;
    }
    for (const ast::Statement* block : blocks)
      report.attempt([&] { refuse_cancelled_param(block->expressions[0], param, model, *without); });
  }
}

}  // namespace
}  // namespace elaborate

Network elaborate_model(SourcePtr source, const Loading& loading, bool dynamic, Report& report) {
  using namespace elaborate;
  return build_model(source, loading, dynamic, report, [&](Network& model, Blocks blocks) {
    if (loading.refit != nullptr) return;
    refuse_cancelled_params(source, loading, model, blocks, report);
    for (const ast::Statement* block : blocks) {
      if (!report.failed())
        report.attempt(
            [&] { apply_fitted_block(block->expressions[0], model, loading.fitted_blocks_must_fit, report); });
    }
  });
}

}  // namespace qbn
