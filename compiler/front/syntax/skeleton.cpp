#include "compiler/front/syntax/skeleton.h"

#include <map>
#include <mutex>

#include "compiler/front/syntax/skip_line.h"
#include "compiler/support/deferred_start.h"
#include "compiler/support/limits.h"

namespace qbn::syntax {
namespace {

/// Chains of `else if` nest without brackets, so the layout's limit alone would not guard the stack.
class ShallowParser final : public QbnParser {
 public:
  explicit ShallowParser(const Input& input) : QbnParser(nullptr), input_(input) {}

  void enterRule(antlr4::ParserRuleContext* context, std::size_t state, std::size_t rule) override {
    constexpr std::size_t rules_per_level = 8;
    if (input_.token(*getCurrentToken()).kind == Token::Kind::If &&
        static_cast<std::size_t>(context->depth()) > rules_per_level * limits::nesting) {
      exceed(input_.bytes(*getCurrentToken()), rules_per_level * limits::nesting, "nested conditionals");
    }
    QbnParser::enterRule(context, state, rule);
  }

 private:
  const Input& input_;
};

/// The generated parsers share their caches, which ANTLR 4.9 does not guard in full.
std::mutex parsers_in_use;

/// The length of the list of two or more plain numbers that some tokens start with, or 0.
std::size_t length_of_numbers(std::span<const Token> tokens) {
  using enum Token::Kind;
  std::size_t next = 1;
  if (tokens[0].kind != OpenSquare) return 0;
  while (tokens[next].kind == Number && tokens[next + 1].kind == Comma) next += 2;
  return next > 1 && tokens[next].kind == Number && tokens[next + 1].kind == CloseSquare ? next + 2 : 0;
}

}  // namespace

struct SkeletonParser::Antlr {
  Antlr(const Source& source, Report& report)
      : input{source}, report(report), strategy(std::make_shared<SkipLine>(input, report)) {
    parser.removeErrorListeners();
    parser.setErrorHandler(strategy);
    parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
    const antlr4::dfa::Vocabulary& words = parser.getVocabulary();
    for (std::size_t type = 1; type <= words.getMaxTokenType(); ++type) {
      const std::string quoted = words.getLiteralName(type);
      if (!quoted.empty()) literal_types.emplace(quoted.substr(1, quoted.size() - 2), type);
    }
  }

  [[nodiscard]] std::size_t type_of(const Token& token) const {
    switch (token.kind) {
      using enum Token::Kind;
      case Identifier:
        return QbnParser::IDENTIFIER;
      case String:
        return QbnParser::STRING;
      case Number:
        return QbnParser::NUMBER;
      case End:
        return QbnParser::END;
      case Stray:
        return QbnParser::STRAY;
      case OpenBody:
        return QbnParser::OPEN_BODY;
      case CloseBody:
        return QbnParser::CLOSE_BODY;
      case Fitted:
        return QbnParser::FITTED;
      case EndOfText:
        return antlr4::Token::EOF;
      default:
        return literal_types.find(token.in(input.source).text())->second;
    }
  }

  /// Runs `read` with the parser at the first of the tokens.
  template <class Read>
  auto parse(std::span<const Token> tokens, const Read& read) {
    const std::scoped_lock lock(parsers_in_use);
    input.tokens = tokens;
    std::vector<std::unique_ptr<antlr4::Token>> given;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const std::size_t numbers = length_of_numbers(tokens.subspan(i));
      auto token =
          std::make_unique<antlr4::CommonToken>(numbers > 0 ? std::size_t{QbnParser::NUMBERS} : type_of(tokens[i]));
      token->setStartIndex(i);
      token->setStopIndex(i += numbers > 0 ? numbers - 1 : 0);
      given.push_back(std::move(token));
    }
    antlr4::ListTokenSource source(std::move(given));
    antlr4::CommonTokenStream stream(&source);
    parser.setTokenStream(&stream);
    return read();
  }

  Input input;
  Report& report;
  std::shared_ptr<SkipLine> strategy;
  ShallowParser parser{input};
  std::map<std::string, std::size_t, std::less<>> literal_types;
};

SkeletonParser::SkeletonParser(const Source& source, Report& report) {
  start_antlr();
  antlr_ = std::make_unique<Antlr>(source, report);
}

SkeletonParser::~SkeletonParser() = default;

SkeletonParser::Line SkeletonParser::read_line(std::span<const Token> tokens, ast::Arena& arena) {
  SkipLine& strategy = *antlr_->strategy;
  const std::size_t errors = strategy.errors + strategy.broken_names.size();
  const auto statements = antlr_->parse(tokens, [&] {
    return read_lines(antlr_->input, antlr_->parser.file()->line(), arena, antlr_->report, strategy.broken_names);
  });
  return {statements, strategy.errors + strategy.broken_names.size() == errors};
}

ast::Expression SkeletonParser::read_expression(std::span<const Token> tokens, ast::Arena& arena) {
  return antlr_->parse(tokens, [&] {
    QbnParser::DefinitionContext* definition = antlr_->parser.definition();
    antlr_->report.conclude();
    return syntax::read_expression(antlr_->input, *definition->expression(), arena);
  });
}

std::span<const Token> SkeletonParser::broken_names() const { return antlr_->strategy->broken_names; }

}  // namespace qbn::syntax
