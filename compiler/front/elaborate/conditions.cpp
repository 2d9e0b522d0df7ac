#include "compiler/front/elaborate/conditions.h"

#include <algorithm>

#include "compiler/front/elaborate/evaluator.h"
#include "compiler/front/elaborate/time.h"
#include "compiler/front/syntax/parse.h"
#include "compiler/support/text.h"

namespace qbn {
namespace elaborate {
namespace {

using Kind = ast::Expression::Kind;

/// How a node would be named that is written as `a[1].b`. Empty for any other kind of expression.
std::string path_of(const ast::Expression& expression) {
  if (expression.kind == Kind::Name) return std::string(expression.text);
  if (expression.kind == Kind::Number) return number_text(expression.number);
  if (expression.kind != Kind::Field && expression.kind != Kind::Index) return {};
  std::string path = path_of(expression.operands[0]);
  if (expression.kind == Kind::Field) return path.append(".").append(expression.text);
  for (std::size_t i = 1; i < expression.operands.size(); ++i)
    path += (i == 1 ? "[" : ",") + path_of(expression.operands[i]);
  return path + "]";
}

/// Here the nodes of a dynamic network have the ids of front/elaborate/time.h. Those of each single step follow them.
class NodeScope {
 public:
  explicit NodeScope(const Network& network)
      : evaluator(network.is_dynamic(), unheard), network_(network), index_(index_nodes(network)) {
    for (const NodeId id : network.all_nodes()) {
      const std::string_view name = network.nodes[id].name;
      const std::size_t stem = name.ends_with(']') ? name.rfind('[') : std::string_view::npos;
      bind(name.substr(0, stem), name, id, 0);
    }
  }

  /// Turns each path that names a node, or one at a step, into a plain name for it.
  void resolve_paths(ast::Expression& expression) {
    const std::string path = expression.kind == Kind::Number ? "" : path_of(expression);
    const auto stepped = index_.find(path) ? std::nullopt : split_step(network_, path);
    const auto node = index_.find(stepped ? stepped->first : path);
    if (!node) {
      for (ast::Expression& operand : expression.operands) resolve_paths(operand);
      return;
    }
    expression.kind = Kind::Name;
    expression.text = paths_.emplace_back(path);
    expression.operands = {};
    if (!names.bindings.contains(expression.text))
      bind(expression.text, expression.text, NodeId(*node), stepped ? stepped->second + 1 : 0);
  }

  Report unheard;  ///< Warnings are for models.
  Evaluator evaluator;
  Names names{.file = &no_file_};

 private:
  void bind(std::string_view stem, std::string_view name, NodeId node, std::size_t step) {
    if (!names.bindings.contains(stem)) names.bind(stem, {&families_.emplace_back(Family{std::string(stem)})});
    const NodeId id((step * network_.nodes.size() + node) * (evaluator.dynamic ? 2 : 1));
    Member& member =
        members_.emplace_back(Member{.name = name, .node = id, .type = evaluator.types().of(network_.nodes[node])});
    names.bindings.at(stem).as<Family>()->add(member, name.substr(stem.size()));
  }

  const Network& network_;
  NameIndex index_;
  ast::File no_file_;
  std::deque<std::string> paths_;
  std::deque<Family> families_;
  std::deque<Member> members_;
};

}  // namespace
}  // namespace elaborate

Condition elaborate_condition(const Network& network, const Source& text) {
  using namespace elaborate;
  ast::Arena arena;
  ast::Expression written = parse_expression(text, 0, arena);
  NodeScope scope(network);
  scope.resolve_paths(written);
  const ExprPtr expr = to_condition(scope.evaluator.evaluate(written, {nullptr, &scope.names}));
  if (!network.is_dynamic()) return {expr};
  const std::size_t size = network.nodes.size();
  const bool names_steps = std::ranges::any_of(nodes_of(*expr), [&](NodeId id) { return id / 2 >= size; });
  const auto number = [&](NodeId id) {
    const std::size_t back = is_earlier(id) ? size : 0;
    if (!names_steps) return NodeId(id / 2 + back);
    if (id / 2 < size + back)
      fail(whole(text), "a condition on single steps gives each node a step from 1, as in x[3]");
    return NodeId(id / 2 - size - back);
  };
  return {renumber(expr, number), names_steps};
}

}  // namespace qbn
