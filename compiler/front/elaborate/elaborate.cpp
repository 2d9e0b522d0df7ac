#include "compiler/front/elaborate/elaborate.h"

#include <algorithm>
#include <optional>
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

std::vector<Override> read_overrides(std::span<const std::string> definitions, Network& network, ast::Arena& arena) {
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
                         parse_expression(*whole.source, split + 1, arena)});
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
  NameMap<bool> names;
  names.reserve(declarations.nodes.size());
  network.nodes.reserve(declarations.nodes.size() * (evaluator.dynamic ? 2 : 1));
  for (Member* member : declarations.nodes) {
    Node& node = network.nodes.emplace_back(Node{std::string(member->name), member->location});
    report.attempt([&] {
      node.domain = evaluator.value_of(*member, member->location).as<Formula>()->type->domain;
      // Two files may each declare a name, and quotes can imitate an index.
      if (!names.try_emplace(member->name).second) fail(member->location, "there are two nodes named {}", member->name);
    });
    if (!node.domain) node.domain = evaluator.types().boolean()->domain;
    if (evaluator.dynamic) network.nodes.push_back({"prev " + node.name, node.location, node.domain});
  }
  for (const ForeignModel& model : declarations.foreign_models) add_foreign_model(model, evaluator.dynamic, slices);
  std::vector<State> scratch(network.nodes.size());
  CellBudget cells;
  for (const Member* member : declarations.nodes) {
    if (member->type == nullptr || member->placed.statement == nullptr) continue;
    const NodeId id = member->node;
    const ast::Statement& statement = *member->placed.statement;
    const auto define = [&](const ast::Expression& written, bool is_function) {
      const Value value = evaluator.evaluate(written, *member->placed.scope, {member->type, is_function});
      define_node({network, id, *member->type, evaluator, scratch, report, cells}, value, is_function);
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
  ast::Arena arena;
  std::vector<Override> overrides = read_overrides(loading.definitions, network, arena);
  Evaluator evaluator(dynamic, report, loading.refit);
  Declarations declarations(evaluator, report, overrides, loading);
  declarations.declare_main(std::move(source));
  std::ranges::copy(declarations.sources, std::back_inserter(network.sources));
  if (!report.failed()) check_overrides(overrides, declarations.constants);

  add_nodes(declarations, evaluator, slices, report);
  network.observations.reserve(network.observations.size() + declarations.observations.size());
  add_directives(declarations, evaluator, network, report);
  for (const Placed& placed : declarations.agents) {
    report.attempt([&] { slices.agent = evaluator.evaluate(placed.statement->expressions[0], *placed.scope); });
  }
  for (Deferred* constant : declarations.constants) report.attempt([&] { evaluator.force(*constant); });
  evaluator.warn_of_unreached_rows();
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
