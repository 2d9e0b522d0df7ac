// What the parser does about an error: it reports it in the language's own words, skips the rest of that statement or
// row, and goes on.
#pragma once

#include <fmt/format.h>

#include "compiler/front/syntax/tree_reader.h"
#include "compiler/support/text.h"

namespace qbn::syntax {

class SkipLine final : public antlr4::DefaultErrorStrategy {
 public:
  SkipLine(const Input& input, Report& report) : input_(input), report_(report) {}

  std::vector<Token> broken_names;
  std::size_t errors = 0;

  // The generated code calls `recover` next, which reports once it has reached a line.
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& error) override {
    if (!pending_) pending_.emplace(Severity::Error, input_.bytes(*error.getOffendingToken()), message(*parser, error));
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
        fail(input_.bytes(*token), "expected {}, found {}{}", rule == QbnParser::RuleRows ? "a row" : "a statement",
             describe(*token), suggestion(input_.bytes(*token).text(), keywords));
      });
      if (rule == QbnParser::RuleRows)
        parser->getContext()->exception = std::make_exception_ptr(antlr4::RuntimeException());
      skip_line(*parser, token->getTokenIndex());
    }
  }

 private:
  [[nodiscard]] std::string describe(const antlr4::Token& token) const {
    const std::string_view text = input_.bytes(token).text();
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
    if (expects(antlr4::Token::EOF)) return "expected the end of the expression, found " + found;
    if (expects(QbnParser::OPEN_BODY)) return "expected '{' on this line, found " + found;
    std::vector<std::string> options;
    for (const ssize_t type : expected.toList()) options.push_back(parser.getVocabulary().getDisplayName(type));
    if (options.size() > 3) return "did not expect " + found;
    return fmt::format("expected {}, found {}", fmt::join(options, " or "), found);
  }

  void skip_line(antlr4::Parser& parser, std::size_t first) {
    ++errors;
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
      broken_names.push_back(input_.token(*tokens.get(i + 1)));
    }
  }

  const Input& input_;
  Report& report_;
  std::optional<Diagnostic> pending_;
};

}  // namespace qbn::syntax
