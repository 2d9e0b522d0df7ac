#include "compiler/front/syntax/tree_reader.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "compiler/front/syntax/layout.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

using P = QbnParser;
using ast::Expression;
using ast::Statement;

class ExpressionReader {
 public:
  explicit ExpressionReader(const Source& source) : source_(source) {}

  Expression read(P::ExpressionContext& context) {
    if (context.getStart()->getType() == P::IF)
      return make(Expression::Kind::Conditional, context, context.expression());
    if (context.children.size() == 1) return read(*static_cast<P::OperandContext*>(context.children[0]));
    std::vector<Expression> operands;
    std::vector<ast::Operator> operators;
    for (P::OperandContext* operand : context.operand()) operands.push_back(read(*operand));
    for (P::InfixContext* infix : context.infix()) {
      const auto* const found = std::ranges::find(ast::operators, at(*infix).text(), &ast::OperatorInfo::spelling);
      operators.push_back(static_cast<ast::Operator>(found - ast::operators.begin()));
    }
    return group(operands, operators);
  }

  ast::Name read(P::NameContext& context) { return name_at(*context.getStart()); }

  std::vector<Expression> read(P::SubscriptContext& context) {
    return context.NUMBERS() != nullptr ? numbers(at(context)) : read_all(context.expressions()->expression());
  }

  std::vector<Expression> read_all(const std::vector<P::ExpressionContext*>& contexts) {
    std::vector<Expression> expressions;
    expressions.reserve(contexts.size());
    for (P::ExpressionContext* context : contexts) expressions.push_back(read(*context));
    return expressions;
  }

  [[nodiscard]] Location at(antlr4::ParserRuleContext& context) const {
    return location_of(source_, *context.getStart()).through(location_of(source_, *context.getStop()));
  }

 private:
  Expression make(Expression::Kind kind, antlr4::ParserRuleContext& context,
                  const std::vector<P::ExpressionContext*>& operands = {}) {
    return {.kind = kind, .location = at(context), .operands = read_all(operands)};
  }

  ast::Name name_at(const antlr4::Token& token) {
    const Location location = location_of(source_, token);
    const std::string_view text = location.text();
    if (find_invalid_utf8(text)) fail(location, "this name is not valid UTF-8; save the file as UTF-8");
    if (text == "\"\"") fail(location, "a name cannot be empty");
    if (token.getType() == P::IDENTIFIER && find_non_letter(text)) {
      fail(location, "'{}' has a character that is no letter or digit; such a name goes in plain double quotes", text);
    }
    return {unquote(text), location};
  }

  /// Splits a run at its loosest operators, and groups what lies between them.
  static Expression group(std::span<Expression> operands, std::span<const ast::Operator> operators) {
    if (operators.empty()) return std::move(operands[0]);
    const auto precedence = [](ast::Operator each) {
      return ast::operators.at(static_cast<std::size_t>(each)).precedence;
    };
    const int loosest = precedence(std::ranges::min(operators, {}, precedence));
    Expression chain{.kind = Expression::Kind::Chain,
                     .location = operands.front().location.through(operands.back().location)};
    for (std::size_t start = 0, i = 0; i <= operators.size(); ++i) {
      if (i < operators.size() && precedence(operators[i]) != loosest) continue;
      chain.operands.push_back(group(operands.subspan(start, i + 1 - start), operators.subspan(start, i - start)));
      if (i < operators.size()) chain.operators.push_back(operators[i]);
      start = i + 1;
    }
    return chain;
  }

  static Expression around(Expression inner, Expression::Kind kind, Location location) {
    Expression outer{.kind = kind, .location = location};
    outer.operands.push_back(std::move(inner));
    return outer;
  }

  Expression read(P::OperandContext& context) {
    if (context.children.size() == 1) return read(*static_cast<P::PrimaryContext*>(context.children[0]));
    if (context.children.size() > limits::nesting)
      exceed(at(context), limits::nesting, "signs and subscripts on a value");
    Expression result = read(*context.primary());
    for (P::SuffixContext* suffix : context.suffix()) {
      const Location location = result.location.through(at(*suffix));
      const bool is_field = suffix->name() != nullptr;
      result = around(std::move(result), is_field ? Expression::Kind::Field : Expression::Kind::Index, location);
      if (is_field) {
        result.text = read(*suffix->name()).text;
      } else {
        std::ranges::move(read(*suffix->subscript()), std::back_inserter(result.operands));
      }
    }
    for (auto prefix = context.prefixes.rbegin(); prefix != context.prefixes.rend(); ++prefix) {
      const Location sign = location_of(source_, **prefix);
      if (sign.text() == "+") continue;
      const Location location = sign.through(result.location);
      result = around(std::move(result),
                      sign.text() == "!"   ? Expression::Kind::Not
                      : sign.text() == "-" ? Expression::Kind::Negate
                                           : Expression::Kind::Previous,
                      location);
    }
    return result;
  }

  static Expression number(Location location) {
    const std::optional<double> value = parse_number(location.text());
    if (!value) fail(location, "this number is too large or too small to hold");
    return {.kind = Expression::Kind::Number, .location = location, .number = *value};
  }

  static std::vector<Expression> numbers(Location location) {
    constexpr std::string_view separators = "[], ";
    const std::string_view text = location.text();
    std::vector<Expression> list;
    list.reserve(std::ranges::count(text, ',') + 1);
    for (std::size_t end = 0, start = 0; (start = text.find_first_not_of(separators, end)) != std::string_view::npos;) {
      end = text.find_first_of(separators, start);
      list.push_back(number({location.source, location.offset + static_cast<std::uint32_t>(start),
                             static_cast<std::uint32_t>(end - start)}));
    }
    return list;
  }

  Expression read(P::PrimaryContext& context) {
    const antlr4::Token& first = *context.getStart();
    switch (first.getType()) {
      case P::NUMBER:
        return number(at(context));
      case P::UNKNOWN:
        return make(Expression::Kind::Unknown, context);
      case P::NUMBERS:
        return {.kind = Expression::Kind::List, .location = at(context), .operands = numbers(at(context))};
      case P::OPEN_ROUND: {
        Expression inner = read(*static_cast<P::GroupContext&>(context).expression());
        // As a chain of one, a name in brackets is never taken for a state.
        if (inner.kind == Expression::Kind::Name) return around(std::move(inner), Expression::Kind::Chain, at(context));
        inner.location = at(context);
        return inner;
      }
      case P::OPEN_SQUARE: {
        auto& list = static_cast<P::ListContext&>(context);
        return with_clauses(make(Expression::Kind::List, list, list.expression()), list.clause());
      }
      case P::OPEN_CURLY:
        return read_braces(static_cast<P::BracesContext&>(context));
      default:
        break;
    }
    if (context.children.size() == 1) {
      return {.kind = Expression::Kind::Name,
              .quoted = first.getType() == P::STRING,
              .location = at(context),
              .text = name_at(first).text};
    }
    return first.getType() == P::TABLE ? read_table(static_cast<P::TableContext&>(context))
                                       : read_call(static_cast<P::CallContext&>(context));
  }

  Expression read_call(P::CallContext& context) {
    Expression call = make(Expression::Kind::Call, context);
    call.text = name_at(*context.getStart()).text;
    for (P::ExpressionsContext* part : context.expressions()) {
      std::vector<Expression> arguments = read_all(part->expression());
      if (context.UNLESS() != nullptr) call.controllers = static_cast<std::uint32_t>(arguments.size());
      std::ranges::move(arguments, std::back_inserter(call.operands));
    }
    return call;
  }

  Expression read_braces(P::BracesContext& context) {
    Expression braces = make(Expression::Kind::Set, context);
    for (P::EntryContext* entry : context.entry()) {
      std::vector<Expression> parts = read_all(entry->expression());
      const auto kind = parts.size() == 2 ? Expression::Kind::Record : Expression::Kind::Set;
      if (!braces.operands.empty() && kind != braces.kind)
        fail(at(*entry), "either every entry has a ':' or none does");
      braces.kind = kind;
      std::ranges::move(parts, std::back_inserter(braces.operands));
    }
    return with_clauses(std::move(braces), context.clause());
  }

  Expression with_clauses(Expression collection, const std::vector<P::ClauseContext*>& clauses) {
    for (P::ClauseContext* clause : clauses) {
      const bool loops = clause->name() != nullptr;
      collection.operands.push_back(
          make(loops ? Expression::Kind::For : Expression::Kind::Filter, *clause, {clause->expression()}));
      if (loops) collection.operands.back().text = read(*clause->name()).text;
    }
    return collection;
  }

  Expression read_table(P::TableContext& context) {
    Expression table = make(Expression::Kind::Table, context);
    if (context.expressions() != nullptr) table.operands = read_all(context.expressions()->expression());
    table.rows = read(*context.rows());
    return table;
  }

  std::vector<Statement> read(P::RowsContext& context) {
    std::vector<Statement> rows(context.exception ? 1 : 0);
    for (P::RowLineContext* line : context.rowLine()) {
      if (line->exception) {
        rows.emplace_back();
      } else if (line->row() != nullptr) {
        rows.push_back(read(*line->row()));
      }
    }
    return rows;
  }

  Statement read(P::RowContext& context) {
    Statement row{.kind = Statement::Kind::Row, .location = at(context)};
    row.expressions = read_all(context.getRuleContexts<P::ExpressionContext>());
    if (auto* loop = dynamic_cast<P::RowRepetitionContext*>(&context)) {
      row.kind = Statement::Kind::For;
      row.name = read(*loop->name());
      row.body = read(*loop->rows());
    } else if (auto* choice = dynamic_cast<P::RowChoiceContext*>(&context)) {
      row.kind = Statement::Kind::If;
      row.body = read(*choice->rows(0));
      if (choice->rows(1) != nullptr) row.otherwise = read(*choice->rows(1));
      if (choice->row() != nullptr) row.otherwise.push_back(read(*choice->row()));
    }
    return row;
  }

  const Source& source_;
};

struct StatementReader {
  ExpressionReader expressions;
  Report& report;
  std::vector<std::string>& broken_names;

  std::vector<Statement> read(const std::vector<P::LineContext*>& lines) {
    std::vector<Statement> statements;
    for (P::LineContext* line : lines) {
      if (line->exception || line->children.size() == 1) continue;
      Statement statement;
      if (report.attempt([&] { read(*line->statement(), statement); })) {
        statements.push_back(std::move(statement));
      } else {
        broken_names.push_back(statement.name.text);
      }
    }
    return statements;
  }

  static Statement::Kind kind_of(std::size_t keyword) {
    using enum Statement::Kind;
    static_assert(P::ASSERT - P::TYPE == 13);
    constexpr std::array in_token_order{Type,     Param,    Let,     Node, Observe, Query, Import,
                                        Function, Function, Network, Use,  Agent,   Weigh, Assert};
    if (keyword == P::FITTED) return Fitted;
    return keyword == P::FOR ? For : keyword == P::IF ? If : in_token_order.at(keyword - P::TYPE);
  }

  // Every form of statement is a keyword and some of the same parts.
  void read(P::StatementContext& context, Statement& statement) {
    statement.kind = kind_of(context.getStart()->getType());
    statement.location = expressions.at(context);
    bool has_body = false;
    for (antlr4::tree::ParseTree* child : context.children) {
      if (child->children.empty()) {
        statement.is_function = statement.is_function || child->getText() == "=";
      } else if (auto* expression = dynamic_cast<P::ExpressionContext*>(child)) {
        statement.expressions.push_back(expressions.read(*expression));
      } else if (auto* target = dynamic_cast<P::TargetContext*>(child)) {
        statement.name = expressions.read(*target->name());
        if (target->children.size() > 1) statement.indices = expressions.read(*target->subscript());
      } else if (auto* name = dynamic_cast<P::NameContext*>(child)) {
        statement.name = expressions.read(*name);
      } else if (auto* parameters = dynamic_cast<P::ParametersContext*>(child)) {
        for (P::NameContext* each : parameters->name()) statement.parameters.push_back(expressions.read(*each));
      } else if (auto* block = dynamic_cast<P::BlockContext*>(child)) {
        (std::exchange(has_body, true) ? statement.otherwise : statement.body) = read(block->line());
      } else {
        read(*static_cast<P::StatementContext*>(child), statement.otherwise.emplace_back());
      }
    }
  }
};

}  // namespace

std::vector<Statement> read_lines(const Source& source, const std::vector<P::LineContext*>& lines, Report& report,
                                  std::vector<std::string>& broken_names) {
  return StatementReader{ExpressionReader(source), report, broken_names}.read(lines);
}

Expression read_expression(const Source& source, P::ExpressionContext& context) {
  return ExpressionReader(source).read(context);
}

std::string unquote(std::string_view text) {
  if (text.size() < 2 || !text.starts_with('"')) return std::string(text);
  std::string name;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    if (text[i] == '\\' && (text[i + 1] == '"' || text[i + 1] == '\\')) ++i;
    name += text[i];
  }
  return name;
}

}  // namespace qbn
