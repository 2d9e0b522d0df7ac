#include "compiler/front/syntax/layout.h"

#include <utility>

#include "compiler/support/limits.h"

namespace qbn::syntax {
namespace {

using enum Token::Kind;

/// A brace after such a token opens a body, because no expression can go on with one.
bool may_precede_body(Token::Kind kind) {
  return (kind <= Table && kind != Observe && kind != Agent && kind != Weigh) ||
         (kind >= Identifier && kind <= Unknown) || (kind >= CloseRound && kind <= CloseCurly);
}

}  // namespace

Layout::Layout(const Source& source, std::size_t offset, Report& report)
    : source_(source), report_(report), next_(next_token(source.text, offset)) {}

std::span<const Token> Layout::read(bool to_the_end) {
  out_.clear();
  if_body_end_.reset();
  while (to_the_end || out_.empty() || !open_.empty() || last_kind() != End) {
    if (next_.kind == EndOfText) {
      finish();
      break;
    }
    const Token token = std::exchange(next_, after(next_));
    if (token.kind == End && source_.text[token.offset] != ';') {
      take_newline(token);
    } else {
      take(token);
    }
  }
  insert(EndOfText, next_.offset);
  return out_;
}

void Layout::finish() {
  const std::uint32_t end = out_.empty() ? next_.offset : out_.back().offset + out_.back().length;
  for (; !open_.empty(); open_.pop_back()) {
    if (!in_body()) continue;
    report_.error(open_.back().token.in(source_), "this '{' is never closed");
    insert(End, end);
    insert(CloseBody, end);
  }
  insert(End, end);
  finished_ = true;
}

void Layout::take_newline(Token token) {
  // A declaration inside brackets means that one was left open. Its statement ends here, and gets the error.
  if (!in_body() && next_.kind <= Use) {
    const Token::Kind second = after(next_).kind;
    while (!in_body() && (second == Identifier || second == String)) open_.pop_back();
  }
  // An `else` may stand on a later line than the body before it.
  const bool may_go_on = last_kind() == CloseBody && (next_.kind == Else || next_.kind == End);
  if (in_body() && !may_go_on) out_.push_back(token);
}

void Layout::open(Token& token) {
  const bool after_else = last_kind() == Else && if_body_end_ == out_.size() - 2;
  if (token.kind == OpenCurly && (may_precede_body(last_kind()) || after_else)) token.kind = OpenBody;
  const bool line_is_choice = open_.size() < line_starts_.size() && line_starts_[open_.size()] == If;
  open_.push_back({token, in_body() && line_is_choice});
  if (open_.size() > limits::nesting) exceed(token.in(source_), limits::nesting, "nested brackets");
}

void Layout::close_curly(Token& token) {
  while (!in_body() && open_.back().token.kind != OpenCurly) open_.pop_back();
  if (open_.empty()) return;
  if (in_body()) {
    insert(End, token.offset);
    token.kind = CloseBody;
    if (open_.back().after_if) if_body_end_ = out_.size();
  }
  open_.pop_back();
}

void Layout::take(Token token) {
  if (token.kind >= OpenRound && token.kind <= OpenCurly) {
    open(token);
  } else if (token.kind == CloseCurly) {
    close_curly(token);
  } else if ((token.kind == CloseRound || token.kind == CloseSquare) && !in_body()) {
    open_.pop_back();
  }
  if (last_kind() == End || last_kind() == OpenBody) {
    // It is a keyword only here, so that it stays free for every use as a name.
    if (token.kind == Identifier && open_.empty() && token.in(source_).text() == "fitted") token.kind = Fitted;
    line_starts_.resize(open_.size() + 1);
    line_starts_.back() = token.kind;
  }
  out_.push_back(token);
}

}  // namespace qbn::syntax
