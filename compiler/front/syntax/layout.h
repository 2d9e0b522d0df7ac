// From bytes to the tokens that the parser wants: every statement and row ends in an END token,
// bodies are balanced, and newlines inside other brackets are gone.
#pragma once

#include <antlr4-runtime.h>

#include <functional>

#include "compiler/support/error.h"

namespace qbn {

/// Gives the lexer bytes, so that a token's position is its offset and no text is copied.
class ByteStream final : public antlr4::CharStream {
 public:
  ByteStream(std::string_view text, std::size_t start) : text_(text), position_(start) {}

  void consume() override { ++position_; }
  std::size_t LA(ssize_t ahead) override {  // NOLINT(readability-identifier-naming)
    const std::size_t at = position_ + ahead - (ahead > 0 ? 1 : 0);
    return at < text_.size() ? static_cast<unsigned char>(text_[at]) : antlr4::IntStream::EOF;
  }
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  std::size_t index() override { return position_; }
  void seek(std::size_t position) override { position_ = position; }
  std::size_t size() override { return text_.size(); }
  [[nodiscard]] std::string getSourceName() const override { return {}; }
  std::string getText(const antlr4::misc::Interval& interval) override {
    return std::string(text_.substr(interval.a, interval.length()));
  }
  [[nodiscard]] std::string toString() const override { return std::string(text_); }

 private:
  std::string_view text_;
  std::size_t position_;
};

using Tokens = std::vector<std::unique_ptr<antlr4::Token>>;

/// Gives `take` some whole statements at a time, and an EOF after them. A parse tree takes hundreds of bytes for each
/// token, so that of a long file must never exist at once.
void lay_out(antlr4::Lexer& lexer, const Source& source, Report& report, const std::function<void(Tokens)>& take,
             std::size_t least_tokens);

inline Location location_of(const Source& source, const antlr4::Token& token) {
  return {&source, static_cast<std::uint32_t>(token.getStartIndex()),
          static_cast<std::uint32_t>(token.getStopIndex() + 1 - token.getStartIndex())};
}

}  // namespace qbn
