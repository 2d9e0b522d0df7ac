#include "compiler/front/syntax/tree_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/support/limits.h"

namespace qbn::syntax {
namespace {

using P = QbnParser;
using ast::Expression;
using ast::Statement;
using Expressions = std::vector<Expression>;

Location between(std::size_t first, std::size_t last) {
  return {nullptr, static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last + 1 - first)};
}

Location at(antlr4::ParserRuleContext& context) {
  return between(context.getStart()->getStartIndex(), context.getStop()->getStopIndex());
}

class ExpressionReader {
 public:
  ExpressionReader(const Input& input, ast::Arena& arena) : input_(input), arena_(arena) {}

  Expression read(P::ExpressionContext& context) {
    if (first_of(context).kind == Token::Kind::If)
      return make(Expression::Kind::Conditional, at(context), read_all(context.expression()));
    if (context.children.size() == 1) return read(*static_cast<P::OperandContext*>(context.children[0]));
    Expressions operands;
    for (P::OperandContext* operand : context.operand()) {
      operands.push_back(read(*operand));
      if (operands.size() > 1) operands.back().joined_by = input_.tokens[at(*operand).offset - 1].op;
    }
    return group(operands);
  }

  void add(P::SubscriptContext& context, Expressions& to) {
    context.NUMBERS() != nullptr ? add_numbers(at(context), to) : add_all(context.expressions()->expression(), to);
  }

  [[nodiscard]] const Token& first_of(antlr4::ParserRuleContext& context) const {
    return input_.token(*context.getStart());
  }

 private:
  void add_all(const std::vector<P::ExpressionContext*>& contexts, Expressions& to) {
    for (P::ExpressionContext* context : contexts) to.push_back(read(*context));
  }

  Expressions read_all(const std::vector<P::ExpressionContext*>& contexts) {
    Expressions expressions;
    add_all(contexts, expressions);
    return expressions;
  }

  /// `word` is the position of the token that has its text or its value.
  Expression make(Expression::Kind kind, Location location, const Expressions& operands = {}, std::uint32_t word = 0) {
    return {.kind = kind,
            .location = location,
            .number = static_cast<double>(word),
            .operands = ast::keep(operands, arena_)};
  }

  [[nodiscard]] Location bytes(antlr4::ParserRuleContext& context) const {
    return bytes_of(at(context), input_.tokens, input_.source);
  }

  /// Splits a run at its loosest operators, and groups what lies between them.
  Expression group(std::span<const Expression> run) {
    if (run.size() == 1) return run[0];
    const auto precedence = [](const Expression& each) { return precedence_of(each.joined_by); };
    const int loosest = precedence(std::ranges::min(run.subspan(1), {}, precedence));
    Expressions parts;
    for (std::size_t start = 0, end = 1; end <= run.size(); ++end) {
      if (end < run.size() && precedence(run[end]) != loosest) continue;
      parts.push_back(group(run.subspan(start, end - start)));
      parts.back().joined_by = run[std::exchange(start, end)].joined_by;
    }
    return make(Expression::Kind::Chain, run.front().location.through(run.back().location), parts);
  }

  Expression read(P::OperandContext& context) {
    if (context.children.size() == 1) return read(*static_cast<P::PrimaryContext*>(context.children[0]));
    if (context.children.size() > limits::nesting)
      exceed(bytes(context), limits::nesting, "signs and subscripts on a value");
    Expression result = read(*context.primary());
    for (P::SuffixContext* suffix : context.suffix()) {
      Expressions operands{result};
      if (suffix->name() == nullptr) add(*suffix->subscript(), operands);
      result = make(suffix->name() != nullptr ? Expression::Kind::Field : Expression::Kind::Index,
                    result.location.through(at(*suffix)), operands, at(*suffix).offset + 1);
    }
    for (auto prefix = context.prefixes.rbegin(); prefix != context.prefixes.rend(); ++prefix) {
      const Token& sign = input_.token(**prefix);
      if (sign.kind == Token::Kind::Sign && sign.op == ast::Operator::Add) continue;
      const std::size_t position = (*prefix)->getStartIndex();
      result = make(sign.kind == Token::Kind::Not    ? Expression::Kind::Not
                    : sign.kind == Token::Kind::Sign ? Expression::Kind::Negate
                                                     : Expression::Kind::Previous,
                    between(position, position).through(result.location), {result});
    }
    return result;
  }

  void add_numbers(Location list, Expressions& to) {
    for (std::uint32_t i = list.offset + 1; i < list.offset + list.length; i += 2)
      to.push_back(make(Expression::Kind::Number, between(i, i), {}, i));
  }

  Expression read(P::PrimaryContext& context) {
    const Location location = at(context);
    switch (first_of(context).kind) {
      case Token::Kind::Number:
        return make(Expression::Kind::Number, location, {}, location.offset);
      case Token::Kind::Unknown:
        return make(Expression::Kind::Unknown, location);
      case Token::Kind::OpenRound: {
        Expression inner = read(*static_cast<P::GroupContext&>(context).expression());
        // As a chain of one, a name in brackets is never taken for a state.
        if (inner.kind == Expression::Kind::Name) return make(Expression::Kind::Chain, location, {inner});
        inner.location = location;
        return inner;
      }
      case Token::Kind::OpenSquare:
        return read_list(context);
      case Token::Kind::OpenCurly:
        return read_braces(static_cast<P::BracesContext&>(context));
      default:
        if (context.children.size() == 1) return make(Expression::Kind::Name, location, {}, location.offset);
        return first_of(context).kind == Token::Kind::Table ? read_table(static_cast<P::TableContext&>(context))
                                                            : read_call(static_cast<P::CallContext&>(context));
    }
  }

  Expression read_list(P::PrimaryContext& context) {
    Expressions items;
    if (context.children.size() == 1) {
      add_numbers(at(context), items);
    } else {
      add_all(static_cast<P::ListContext&>(context).expression(), items);
      add_clauses(static_cast<P::ListContext&>(context).clause(), items);
    }
    return make(Expression::Kind::List, at(context), items);
  }

  Expression read_call(P::CallContext& context) {
    Expressions arguments;
    std::size_t before_unless = 0;
    for (P::ExpressionsContext* part : context.expressions()) {
      add_all(part->expression(), arguments);
      if (input_.tokens[at(*part).offset - 1].kind == Token::Kind::OpenRound) before_unless = arguments.size();
    }
    Expression call = make(Expression::Kind::Call, at(context), arguments, at(context).offset);
    call.controllers = static_cast<std::uint32_t>(arguments.size() - before_unless);
    return call;
  }

  Expression read_braces(P::BracesContext& context) {
    Expressions parts;
    auto kind = Expression::Kind::Set;
    for (P::EntryContext* entry : context.entry()) {
      const auto own = entry->children.size() > 1 ? Expression::Kind::Record : Expression::Kind::Set;
      if (std::exchange(kind, own) != own && !parts.empty())
        fail(bytes(*entry), "either every entry has a ':' or none does");
      add_all(entry->expression(), parts);
    }
    add_clauses(context.clause(), parts);
    return make(kind, at(context), parts);
  }

  void add_clauses(const std::vector<P::ClauseContext*>& clauses, Expressions& to) {
    for (P::ClauseContext* clause : clauses) {
      to.push_back(make(clause->name() != nullptr ? Expression::Kind::For : Expression::Kind::Filter, at(*clause),
                        {read(*clause->expression())}, at(*clause).offset + 1));
    }
  }

  Expression read_table(P::TableContext& context) {
    Expression table =
        make(Expression::Kind::Table, at(context),
             context.expressions() != nullptr ? read_all(context.expressions()->expression()) : Expressions{});
    table.table = ast::keep(std::vector<Statement>{{.body = read(*context.rows())}}, arena_).data();
    return table;
  }

  std::span<const Statement> read(P::RowsContext& context) {
    std::vector<Statement> rows(context.exception ? 1 : 0);
    for (P::RowLineContext* line : context.rowLine()) {
      if (line->exception) {
        rows.emplace_back();
      } else if (line->row() != nullptr) {
        rows.push_back(read(*line->row()));
      }
    }
    return ast::keep(rows, arena_);
  }

  Statement read(P::RowContext& context) {
    Statement row{.kind = Statement::Kind::Row, .location = at(context)};
    row.expressions = ast::keep(read_all(context.getRuleContexts<P::ExpressionContext>()), arena_);
    if (auto* loop = dynamic_cast<P::RowRepetitionContext*>(&context)) {
      row.kind = Statement::Kind::For;
      row.name.location = at(*loop->name());
      row.body = read(*loop->rows());
    } else if (auto* choice = dynamic_cast<P::RowChoiceContext*>(&context)) {
      row.kind = Statement::Kind::If;
      row.body = read(*choice->rows(0));
      if (choice->rows(1) != nullptr) row.otherwise = read(*choice->rows(1));
      if (choice->row() != nullptr) row.otherwise = ast::keep(std::vector{read(*choice->row())}, arena_);
    }
    return row;
  }

  const Input& input_;
  ast::Arena& arena_;
};

struct StatementReader {
  const Input& input;
  ast::Arena& arena;
  Report& report;
  std::vector<Token>& broken_names;
  ExpressionReader expressions{input, arena};

  std::span<const Statement> read(const std::vector<P::LineContext*>& lines) {
    std::vector<Statement> statements;
    for (P::LineContext* line : lines) {
      if (line->exception || line->children.size() == 1) continue;
      if (!report.attempt([&] { statements.push_back(read(*line->statement())); }))
        broken_names.push_back(input.tokens[at(*line).offset + 1]);
    }
    return ast::keep(statements, arena);
  }

  static Statement::Kind kind_of(Token::Kind keyword) {
    using enum Statement::Kind;
    constexpr std::array in_token_order{Type,     Param,   Let, Node,  Observe, Query, Import,
                                        Function, Network, Use, Agent, Weigh,   Assert};
    static_assert(in_token_order.size() == static_cast<std::size_t>(Token::Kind::Assert) + 1);
    return keyword == Token::Kind::Fitted ? Fitted
           : keyword == Token::Kind::For  ? For
           : keyword == Token::Kind::If   ? If
                                          : in_token_order.at(static_cast<std::size_t>(keyword));
  }

  // Every form of statement is a keyword and some of the same parts.
  Statement read(P::StatementContext& context) {
    Statement statement{.kind = kind_of(expressions.first_of(context).kind), .location = at(context)};
    Expressions parts;
    Expressions indices;
    std::vector<ast::Name> parameters;
    bool has_body = false;
    for (antlr4::tree::ParseTree* child : context.children) {
      if (auto* word = dynamic_cast<antlr4::tree::TerminalNode*>(child)) {
        statement.is_function = statement.is_function || input.token(*word->getSymbol()).kind == Token::Kind::Equals;
      } else if (auto* expression = dynamic_cast<P::ExpressionContext*>(child)) {
        parts.push_back(expressions.read(*expression));
      } else if (auto* target = dynamic_cast<P::TargetContext*>(child)) {
        statement.name.location = at(*target->name());
        if (target->children.size() > 1) expressions.add(*target->subscript(), indices);
      } else if (auto* name = dynamic_cast<P::NameContext*>(child)) {
        statement.name.location = at(*name);
      } else if (auto* list = dynamic_cast<P::ParametersContext*>(child)) {
        for (P::NameContext* each : list->name()) parameters.push_back({{}, at(*each)});
      } else if (auto* block = dynamic_cast<P::BlockContext*>(child)) {
        (std::exchange(has_body, true) ? statement.otherwise : statement.body) = read(block->line());
      } else {
        statement.otherwise = ast::keep(std::vector{read(*static_cast<P::StatementContext*>(child))}, arena);
      }
    }
    statement.expressions = ast::keep(parts, arena);
    statement.indices = ast::keep(indices, arena);
    statement.parameters = ast::keep(parameters, arena);
    return statement;
  }
};

}  // namespace

std::span<const Statement> read_lines(const Input& input, const std::vector<P::LineContext*>& lines, ast::Arena& arena,
                                      Report& report, std::vector<Token>& broken_names) {
  return StatementReader{input, arena, report, broken_names}.read(lines);
}

Expression read_expression(const Input& input, P::ExpressionContext& context, ast::Arena& arena) {
  return ExpressionReader(input, arena).read(context);
}

}  // namespace qbn::syntax
