// Runs the generated parser. After an error it skips the rest of that statement or row and goes on.
#include "compiler/front/syntax/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>
#include <utility>

#include "QbnLexer.h"
#include "QbnParser.h"
#include "compiler/front/syntax/layout.h"
#include "compiler/front/syntax/tree_reader.h"
#include "compiler/support/deferred_start.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace {

class SkipLine final : public antlr4::DefaultErrorStrategy {
 public:
  SkipLine(const Source& source, Report& report) : source_(source), report_(report) {}

  std::vector<std::string> broken_names;

  // The generated code calls `recover` next, which reports once it has reached a line.
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& error) override {
    if (!pending_)
      pending_.emplace(Severity::Error, location_of(source_, *error.getOffendingToken()), message(*parser, error));
  }

  void recover(antlr4::Parser* parser, std::exception_ptr error) override {
    const std::size_t rule = parser->getContext()->getRuleIndex();
    if (rule != QbnParser::RuleLine && rule != QbnParser::RuleRowLine && parser->getContext()->parent != nullptr) {
      std::rethrow_exception(error);
    }
    if (pending_) report_.add(*pending_);
    pending_.reset();
    skip_line(*parser, parser->getContext()->getStart()->getTokenIndex());
  }

  antlr4::Token* recoverInline(antlr4::Parser* parser) override { throw antlr4::InputMismatchException(parser); }

  // Between lines, a token that starts none would otherwise end the whole body.
  void sync(antlr4::Parser* parser) override {
    const std::size_t rule = parser->getContext()->getRuleIndex();
    if (rule != QbnParser::RuleFile && rule != QbnParser::RuleBlock && rule != QbnParser::RuleRows) return;
    const antlr4::atn::ATN& atn = parser->getATN();
    const antlr4::misc::IntervalSet& expected = atn.nextTokens(atn.states[parser->getState()]);
    for (antlr4::Token* token = parser->getCurrentToken();
         token->getType() != antlr4::Token::EOF && !expected.contains(token->getType());
         token = parser->getCurrentToken()) {
      static const std::vector<std::string> keywords{"node",     "type", "param",   "let", "observe", "query",
                                                     "function", "kind", "network", "use", "import",  "for"};
      report_.attempt([&] {
        fail(location_of(source_, *token), "expected {}, found {}{}",
             rule == QbnParser::RuleRows ? "a row" : "a statement", describe(*token),
             suggestion(token->getText(), keywords));
      });
      if (rule == QbnParser::RuleRows)
        parser->getContext()->exception = std::make_exception_ptr(antlr4::RuntimeException());
      skip_line(*parser, token->getTokenIndex());
    }
  }

 private:
  [[nodiscard]] std::string describe(const antlr4::Token& token) const {
    const std::string_view text = location_of(source_, token).text();
    if (token.getType() == antlr4::Token::EOF) return "the end of the file";
    if (token.getType() == QbnParser::END && text != ";") return "the end of the line";
    if (text.find("\u00A0") != std::string_view::npos)
      return fmt::format("'{}', which has a no-break space where a plain one belongs", text);
    return text == "\"" ? "a quote that is never closed" : fmt::format("'{}'", text);
  }

  std::string message(antlr4::Parser& parser, const antlr4::RecognitionException& error) const {
    const antlr4::misc::IntervalSet expected = error.getExpectedTokens();
    const std::string found = describe(*error.getOffendingToken());
    const auto expects = [&](std::size_t type) { return expected.contains(type); };
    // After looking ahead, the parser knows only what could have come before the offending token.
    const auto* no_way = dynamic_cast<const antlr4::NoViableAltException*>(&error);
    if (no_way != nullptr && no_way->getStartToken() != error.getOffendingToken()) return "did not expect " + found;
    if (expects(QbnParser::NUMBER)) return "expected a value, found " + found;
    if (expects(QbnParser::IDENTIFIER)) return "expected a name, found " + found;
    if (expects(QbnParser::END)) return "expected the end of the statement, found " + found;
    if (expects(QbnParser::OPEN_BODY)) return "expected '{' on this line, found " + found;
    std::vector<std::string> options;
    for (const ssize_t type : expected.toList()) options.push_back(parser.getVocabulary().getDisplayName(type));
    if (options.size() > 3) return "did not expect " + found;
    return fmt::format("expected {}, found {}", fmt::join(options, " or "), found);
  }

  void skip_line(antlr4::Parser& parser, std::size_t first) {
    antlr4::TokenStream& tokens = *parser.getTokenStream();
    for (int depth = 0; tokens.LA(1) != antlr4::Token::EOF;) {
      const std::size_t type = tokens.LA(1);
      tokens.consume();
      depth += type == QbnParser::OPEN_BODY ? 1 : type == QbnParser::CLOSE_BODY ? -1 : 0;
      if (type == QbnParser::END && depth <= 0) break;
    }
    // A declared name is the second token of its line.
    for (std::size_t i = first; i + 1 < tokens.index(); ++i) {
      const std::size_t before = i == first ? std::size_t{QbnParser::END} : tokens.get(i - 1)->getType();
      if (before != QbnParser::END && before != QbnParser::OPEN_BODY) continue;
      broken_names.push_back(unquote(location_of(source_, *tokens.get(i + 1)).text()));
    }
  }

  const Source& source_;
  Report& report_;
  std::optional<Diagnostic> pending_;
};

/// Chains of `else if` nest without brackets, so the layout's limit alone would not guard the stack.
class ShallowParser final : public QbnParser {
 public:
  ShallowParser(antlr4::TokenStream& tokens, const Source& source) : QbnParser(&tokens), source_(source) {}

  void enterRule(antlr4::ParserRuleContext* context, std::size_t state, std::size_t rule) override {
    constexpr std::size_t rules_per_level = 8;
    if (getCurrentToken()->getType() == IF &&
        static_cast<std::size_t>(context->depth()) > rules_per_level * limits::nesting) {
      exceed(location_of(source_, *getCurrentToken()), rules_per_level * limits::nesting, "nested conditionals");
    }
    QbnParser::enterRule(context, state, rule);
  }

 private:
  const Source& source_;
};

std::mutex parsers_in_use;

/// Calls `read` for each piece of the text, and returns what its broken statements may have declared.
std::vector<std::string> parse_pieces(const Source& source, std::size_t offset, std::size_t least_tokens,
                                      Report& report, const std::function<void(QbnParser&)>& read) {
  start_antlr();
  // The generated parsers share their caches, which ANTLR 4.9 does not guard in full.
  const std::scoped_lock lock(parsers_in_use);
  ByteStream bytes(source.text, offset);
  QbnLexer lexer(&bytes);
  const auto strategy = std::make_shared<SkipLine>(source, report);
  const auto parse = [&](Tokens piece) {
    runtime::poll();
    antlr4::ListTokenSource laid_out(std::move(piece));
    antlr4::CommonTokenStream tokens(&laid_out);
    ShallowParser parser(tokens, source);
    parser.removeErrorListeners();
    parser.setErrorHandler(strategy);
    parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
    read(parser);
  };
  lay_out(lexer, source, report, parse, least_tokens);
  return std::move(strategy->broken_names);
}

}  // namespace

ast::File parse_file(const Source& source, Report& report) {
  constexpr std::size_t least_tokens = 2000;
  ast::File file;
  const auto read = [&](QbnParser& parser) {
    std::ranges::move(read_lines(source, parser.file()->line(), report, file.broken_names),
                      std::back_inserter(file.statements));
  };
  std::ranges::move(parse_pieces(source, 0, least_tokens, report, read), std::back_inserter(file.broken_names));
  return file;
}

ast::Expression parse_expression(const Source& source, std::size_t offset) {
  Report report;
  ast::Expression expression;
  parse_pieces(source, offset, std::numeric_limits<std::size_t>::max(), report, [&](QbnParser& parser) {
    QbnParser::DefinitionContext* definition = parser.definition();
    report.conclude();
    expression = read_expression(source, *definition->expression());
  });
  return expression;
}

}  // namespace qbn
