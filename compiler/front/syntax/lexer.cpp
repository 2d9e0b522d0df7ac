// Each scan stops at the zero byte that ends a std::string, so none needs to test its position.
#include "compiler/front/syntax/lexer.h"

#include <algorithm>

namespace qbn::syntax {
namespace {

using Kind = Token::Kind;

struct Spelling {
  std::string_view text;
  Kind kind;
  ast::Operator op = ast::Operator::In;
};

/// The tokens of fixed spelling. Those with one first character stand together, and the longer come first.
constexpr auto spellings = [] {
  using enum Kind;
  using Op = ast::Operator;
  return std::to_array<Spelling>({
      // clang-format off
      {"agent", Agent}, {"assert", Assert}, {"else", Else}, {"function", Function}, {"for", For},
      {"initially", Initially}, {"import", Import}, {"if", If}, {"in", In}, {"kind", Function}, {"let", Let},
      {"network", Network}, {"node", Node}, {"observe", Observe}, {"param", Param}, {"prev", Prev}, {"query", Query},
      {"table", Table}, {"then", Then}, {"type", Type}, {"unless", Unless}, {"use", Use}, {"weigh", Weigh},
      {"(", OpenRound}, {")", CloseRound}, {"[", OpenSquare}, {"]", CloseSquare}, {"{", OpenCurly}, {"}", CloseCurly},
      {",", Comma}, {":", Colon}, {"~", Tilde}, {"?", Unknown}, {";", End}, {"\n", End}, {"\r\n", End}, {"\r", End},
      {"->", Arrow}, {"-", Sign, Op::Subtract}, {"+", Sign, Op::Add},
      {"..", Operator, Op::Range}, {".", Dot},
      {"==", Operator, Op::Equal}, {"=", Equals},
      {"!=", Operator, Op::NotEqual}, {"!", Not},
      {"<=", Operator, Op::LessEqual}, {"<", Operator, Op::Less},
      {">=", Operator, Op::GreaterEqual}, {">", Operator, Op::Greater},
      {"||", Operator, Op::Or}, {"&&", Operator, Op::And}, {"@", Operator, Op::Weight},
      {"*", Operator, Op::Multiply}, {"/", Operator, Op::Divide}, {"%", Operator, Op::Modulo},
      // clang-format on
  });
}();

/// For each byte, the first of the spellings that start with it, or their end.
constexpr auto first_spelling = [] {
  std::array<std::uint8_t, 256> first{};
  first.fill(spellings.size());
  for (std::size_t i = spellings.size(); i-- > 0;) first[spellings[i].text[0]] = i;
  return first;
}();

/// The longest spelling that the text at `start` begins with, or null.
const Spelling* find_spelling(const char* start) {
  for (std::size_t i = first_spelling[static_cast<unsigned char>(*start)];
       i < spellings.size() && spellings[i].text[0] == *start; ++i) {
    const std::string_view text = spellings[i].text;
    if (std::mismatch(text.begin(), text.end(), start).first == text.end()) return &spellings[i];
  }
  return nullptr;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// Every byte beyond ASCII counts as a letter here. The parser checks that they make one.
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

const char* skip_digits(const char* at) {
  while (is_digit(*at)) ++at;
  return at;
}

const char* skip_word(const char* at) {
  while (is_letter(*at) || is_digit(*at)) ++at;
  return at;
}

const char* skip_number(const char* at) {
  at = skip_digits(at);
  if (*at == '.' && is_digit(at[1])) at = skip_digits(at + 1);
  if (*at != 'e' && *at != 'E') return at;
  const char* exponent = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
  return is_digit(*exponent) ? skip_digits(exponent) : at;
}

/// Null if the line ends before the closing quote.
const char* skip_string(const char* at, const char* end) {
  for (++at; at != end && !ends_line(*at); ++at) {
    if (*at == '"') return at + 1;
    if (*at == '\\' && at + 1 != end && !ends_line(at[1])) ++at;
  }
  return nullptr;
}

/// A no-break space is a space beside a plain one. Otherwise it joins a name, and gets a message of its own.
const char* skip_spaces(const char* start) {
  const char* at = start;
  bool has_plain = false;
  for (;; ++at) {
    if (*at == ' ' || *at == '\t' || *at == '\f') {
      has_plain = true;
    } else if (*at == '\xC2' && at[1] == '\xA0') {
      ++at;
    } else {
      return has_plain ? at : start;
    }
  }
}

}  // namespace

Token next_token(const std::string& text, std::uint32_t offset) {
  const char* const end = text.data() + text.size();
  const char* start = skip_spaces(text.data() + offset);
  if (*start == '#') start = std::find_if(start, end, ends_line);
  const auto token = [&](Kind kind, const char* stop, ast::Operator op = ast::Operator::In) {
    return Token{kind, op, static_cast<std::uint32_t>(start - text.data()), static_cast<std::uint32_t>(stop - start)};
  };
  if (start == end) return token(Kind::EndOfText, end);
  if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) return token(Kind::Number, skip_number(start));
  const Spelling* fixed = find_spelling(start);
  if (is_letter(*start)) {
    const char* stop = skip_word(start);
    return token(fixed != nullptr && start + fixed->text.size() == stop ? fixed->kind : Kind::Identifier, stop);
  }
  if (fixed != nullptr) return token(fixed->kind, start + fixed->text.size(), fixed->op);
  const char* closed = *start == '"' ? skip_string(start, end) : nullptr;
  return closed != nullptr ? token(Kind::String, closed) : token(Kind::Stray, start + 1);
}

}  // namespace qbn::syntax
