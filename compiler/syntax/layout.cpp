#include "compiler/syntax/layout.h"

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
  Layout(const Source& source, Report& report) : source_(source), report_(report) {}

  Tokens run(Tokens raw) {
    for (std::size_t i = 0; i + 1 < raw.size(); ++i) {
      if (raw[i]->getType() == Type::END && source_.text[raw[i]->getStartIndex()] != ';') {
        newline(raw, i);
      } else {
        take(std::move(raw[i]));
      }
    }
    const std::size_t end = out_.empty() ? source_.text.size() : out_.back()->getStopIndex() + 1;
    for (; !open_.empty(); open_.pop_back()) {
      if (!in_body()) continue;
      report_.error(location_of(source_, *open_.back().token), "this '{' is never closed");
      insert(Type::END, end);
      insert(Type::CLOSE_BODY, end);
    }
    insert(Type::END, end);
    out_.push_back(std::move(raw.back()));
    return std::move(out_);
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

  void newline(Tokens& raw, std::size_t i) {
    const std::size_t next = raw[i + 1]->getType();
    // A declaration inside brackets means that one was left open; its statement gets the error.
    const std::size_t second = i + 2 < raw.size() ? raw[i + 2]->getType() : next;
    if (starts_statement(next) && (second == Type::IDENTIFIER || second == Type::STRING)) leave_brackets();
    if (in_body() && !(next == Type::ELSE && last_type() == Type::CLOSE_BODY)) out_.push_back(std::move(raw[i]));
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

  const Source& source_;
  Report& report_;
  Tokens out_;
  std::vector<Bracket> open_;
  std::vector<std::size_t> line_starts_;  ///< The first token of the current line, by depth.
  std::size_t if_body_end_ = 0;
};

}  // namespace

Tokens lay_out(antlr4::Lexer& lexer, const Source& source, Report& report) {
  Tokens raw;
  do {
    raw.push_back(lexer.nextToken());
  } while (raw.back()->getType() != antlr4::Token::EOF);
  return Layout(source, report).run(std::move(raw));
}

}  // namespace qbn
