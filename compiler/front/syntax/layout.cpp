#include "compiler/front/syntax/layout.h"

#include <deque>
#include <functional>
#include <utility>

#include "QbnParser.h"
#include "compiler/support/limits.h"

namespace qbn {
namespace {

using Type = QbnParser;

bool starts_statement(std::size_t type) { return type >= Type::TYPE && type <= Type::USE; }

/// A brace after such a token opens a body, because no expression can go on with one.
bool may_precede_body(std::size_t type) {
  return (type >= Type::TYPE && type <= Type::TABLE && type != Type::OBSERVE && type != Type::AGENT &&
          type != Type::WEIGH) ||
         type == Type::IDENTIFIER || type == Type::STRING || type == Type::NUMBER || type == Type::NUMBERS ||
         type == Type::UNKNOWN || type == Type::CLOSE_ROUND || type == Type::CLOSE_SQUARE || type == Type::CLOSE_CURLY;
}

class Layout {
 public:
  Layout(antlr4::Lexer& lexer, const Source& source, Report& report)
      : lexer_(lexer), source_(source), report_(report) {}

  void run(const std::function<void(Tokens)>& take_piece, std::size_t least_tokens) {
    while (ahead(0) != antlr4::Token::EOF) {
      std::unique_ptr<antlr4::Token> token = std::move(ahead_.front());
      ahead_.pop_front();
      const std::size_t offset = token->getStartIndex();
      if (token->getType() == Type::END && source_.text[offset] != ';') {
        newline(std::move(token));
      } else {
        take(std::move(token));
      }
      if (out_.size() < least_tokens || !open_.empty() || last_type() != Type::END) continue;
      insert(antlr4::Token::EOF, offset);
      take_piece(std::exchange(out_, {}));
      if_body_end_ = 0;
    }
    const std::size_t end = out_.empty() ? source_.text.size() : out_.back()->getStopIndex() + 1;
    for (; !open_.empty(); open_.pop_back()) {
      if (!in_body()) continue;
      report_.error(location_of(source_, *open_.back().token), "this '{' is never closed");
      insert(Type::END, end);
      insert(Type::CLOSE_BODY, end);
    }
    insert(Type::END, end);
    out_.push_back(std::move(ahead_.front()));
    take_piece(std::move(out_));
  }

 private:
  struct Bracket {
    const antlr4::Token* token;
    bool after_if;  ///< It is the body of an `if`, so `else {` may follow it.
  };

  [[nodiscard]] bool in_body() const { return open_.empty() || open_.back().token->getType() == Type::OPEN_BODY; }
  [[nodiscard]] std::size_t last_type() const { return out_.empty() ? std::size_t{Type::END} : out_.back()->getType(); }

  void leave_brackets() {
    while (!in_body()) open_.pop_back();
  }

  /// The type of a token that is still to be taken.
  std::size_t ahead(std::size_t distance) {
    while (ahead_.size() <= distance) ahead_.push_back(lexer_.nextToken());
    return ahead_[distance]->getType();
  }

  void newline(std::unique_ptr<antlr4::Token> token) {
    const std::size_t next = ahead(0);
    // A declaration inside brackets means that one was left open; its statement gets the error.
    const std::size_t second = ahead(1);
    if (starts_statement(next) && (second == Type::IDENTIFIER || second == Type::STRING)) leave_brackets();
    if (in_body() && !((next == Type::ELSE || next == Type::END) && last_type() == Type::CLOSE_BODY))
      out_.push_back(std::move(token));
  }

  void take(std::unique_ptr<antlr4::Token> token) {
    const std::size_t type = token->getType();
    auto& writable = static_cast<antlr4::WritableToken&>(*token);
    if (type == Type::OPEN_CURLY || type == Type::OPEN_ROUND || type == Type::OPEN_SQUARE) {
      const bool after_else = last_type() == Type::ELSE && if_body_end_ + 2 == out_.size();
      if (type == Type::OPEN_CURLY && (may_precede_body(last_type()) || after_else)) writable.setType(Type::OPEN_BODY);
      open_.push_back({token.get(), in_body() && line_is_choice()});
      if (open_.size() > limits::nesting) exceed(location_of(source_, *token), limits::nesting, "nested brackets");
    } else if (type == Type::CLOSE_CURLY) {
      while (!in_body() && open_.back().token->getType() != Type::OPEN_CURLY) open_.pop_back();
      if (!open_.empty() && in_body()) {
        insert(Type::END, token->getStartIndex());
        writable.setType(Type::CLOSE_BODY);
        if (open_.back().after_if) if_body_end_ = out_.size();
      }
      if (!open_.empty()) open_.pop_back();
    } else if ((type == Type::CLOSE_ROUND || type == Type::CLOSE_SQUARE) && !in_body()) {
      open_.pop_back();
    }
    // It is a keyword only here, so that it stays free for every use as a name.
    if (type == Type::IDENTIFIER && open_.empty() && last_type() == Type::END &&
        location_of(source_, *token).text() == "fitted")
      writable.setType(Type::FITTED);
    if (last_type() == Type::END || last_type() == Type::OPEN_BODY) {
      line_starts_.resize(open_.size() + 1);
      line_starts_.back() = type;
    }
    out_.push_back(std::move(token));
  }

  [[nodiscard]] bool line_is_choice() const {
    return open_.size() < line_starts_.size() && line_starts_[open_.size()] == Type::IF;
  }

  void insert(std::size_t type, std::size_t offset) {
    auto token = std::make_unique<antlr4::CommonToken>(type);
    token->setStartIndex(offset);
    token->setStopIndex(offset - 1);
    out_.push_back(std::move(token));
  }

  antlr4::Lexer& lexer_;
  const Source& source_;
  Report& report_;
  std::deque<std::unique_ptr<antlr4::Token>> ahead_;
  Tokens out_;
  std::vector<Bracket> open_;
  std::vector<std::size_t> line_starts_;  ///< The first token of the current line, by depth.
  std::size_t if_body_end_ = 0;
};

}  // namespace

void lay_out(antlr4::Lexer& lexer, const Source& source, Report& report, const std::function<void(Tokens)>& take,
             std::size_t least_tokens) {
  Layout(lexer, source, report).run(take, least_tokens);
}

}  // namespace qbn
