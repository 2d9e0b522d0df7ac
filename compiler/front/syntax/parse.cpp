#include "compiler/front/syntax/parse.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/front/syntax/layout.h"
#include "compiler/front/syntax/skeleton.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace syntax {
namespace {

using ast::Expression;
using ast::Statement;

/// Copies skeletons, and gives them the names, numbers and places of the tokens in hand.
struct Filler {
  const Source& source;
  ast::Arena& arena;
  Report& report;
  std::vector<std::string_view>& broken_names;
  std::span<const Token> tokens;

  template <class T>
  std::span<T> room_for(std::size_t size) {
    return {size == 0 ? nullptr : std::pmr::polymorphic_allocator<T>(&arena).allocate(size), size};
  }

  template <class T>
  std::span<std::remove_const_t<T>> fill_all(std::span<T> skeletons) {
    const auto filled = room_for<std::remove_const_t<T>>(skeletons.size());
    for (std::size_t i = 0; i < filled.size(); ++i) std::construct_at(&filled[i], fill(skeletons[i]));
    return filled;
  }

  // A backslash keeps a quote or a backslash after it.
  std::string_view unquote(std::string_view text) {
    text = without_quotes(text);
    if (text.find('\\') == std::string_view::npos) return text;
    const std::span<char> name = room_for<char>(text.size());
    std::size_t size = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '\\' && i + 1 < text.size() && (text[i + 1] == '"' || text[i + 1] == '\\')) ++i;
      name[size++] = text[i];
    }
    return {name.data(), size};
  }

  std::string_view name_of(const Token& token) {
    const std::string_view text(source.text.data() + token.offset, token.length);
    if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; })) {
      if (find_invalid_utf8(text)) fail(token.in(source), "this name is not valid UTF-8; save the file as UTF-8");
      if (token.kind == Token::Kind::Identifier && find_non_letter(text))
        fail(token.in(source),
             "'{}' has a character that is no letter or digit; such a name goes in plain double quotes", text);
    }
    if (text == "\"\"") fail(token.in(source), "a name cannot be empty");
    return token.kind == Token::Kind::String ? unquote(text) : text;
  }

  ast::Name fill(const ast::Name& name) {
    if (name.location.length == 0) return {};
    return {name_of(tokens[name.location.offset]), tokens[name.location.offset].in(source)};
  }

  Expression fill(const Expression& skeleton) {
    using enum Expression::Kind;
    Expression filled = skeleton;
    filled.location = bytes_of(skeleton.location, tokens, source);
    filled.operands = fill_all(skeleton.operands);
    if (skeleton.kind == Table) {
      filled.table = fill_all(std::span(skeleton.table, 1)).data();
      return filled;
    }
    const Token& word = tokens[static_cast<std::size_t>(skeleton.number)];
    if (skeleton.kind == Name || skeleton.kind == Call || skeleton.kind == Field || skeleton.kind == For)
      filled.text = name_of(word);
    filled.quoted = skeleton.kind == Name && word.kind == Token::Kind::String;
    const std::optional<double> value = skeleton.kind == Number ? parse_number(word.in(source).text()) : 0;
    if (!value) fail(word.in(source), "this number is too large or too small to hold");
    filled.number = *value;
    return filled;
  }

  /// A row, or a statement that is part of another. A fault breaks the line that it is in.
  Statement fill(const Statement& skeleton, bool has_lines = false) {
    Statement filled = skeleton;
    filled.location = bytes_of(skeleton.location, tokens, source);
    filled.name = fill(skeleton.name);
    filled.parameters = fill_all(skeleton.parameters);
    filled.indices = fill_all(skeleton.indices);
    filled.expressions = fill_all(skeleton.expressions);
    filled.body = has_lines ? fill_lines(skeleton.body) : fill_all(skeleton.body);
    filled.otherwise = has_lines ? fill_lines(skeleton.otherwise) : fill_all(skeleton.otherwise);
    return filled;
  }

  std::optional<Statement> fill_line(const Statement& skeleton) {
    std::optional<Statement> filled;
    if (!report.attempt([&] { filled = fill(skeleton, true); }))
      broken_names.push_back(unquote(bytes_of(skeleton.name.location, tokens, source).text()));
    return filled;
  }

  std::span<const Statement> fill_lines(std::span<const Statement> skeletons) {
    std::vector<Statement> lines;
    for (const Statement& skeleton : skeletons) {
      if (const std::optional<Statement> line = fill_line(skeleton)) lines.push_back(*line);
    }
    return ast::keep(lines, arena);
  }
};

/// The skeletons of the lines so far, by their token kinds.
class Skeletons {
 public:
  explicit Skeletons(SkeletonParser& parser) : parser_(parser) {}

  /// They last until the next call.
  std::span<const Statement> of(std::span<const Token> tokens) {
    // A long line seldom comes twice.
    constexpr std::size_t longest = 1000;
    constexpr std::size_t most_kept = 4'000'000;
    if (tokens.size() > longest || tokens_kept_ > most_kept) {
      passing_.release();
      return parser_.read_line(tokens, passing_).statements;
    }
    shape_.clear();
    for (const Token& token : tokens)
      shape_ += static_cast<char>(token.is_infix() ? ~static_cast<int>(token.op) : static_cast<int>(token.kind));
    if (const auto known = by_shape_.find(shape_); known != by_shape_.end()) return known->second;
    const SkeletonParser::Line line = parser_.read_line(tokens, lasting_);
    if (line.is_sound) by_shape_.emplace(shape_, line.statements);
    tokens_kept_ += tokens.size();
    return line.statements;
  }

 private:
  SkeletonParser& parser_;
  ast::Arena lasting_;
  ast::Arena passing_;
  std::unordered_map<std::string, std::span<const Statement>> by_shape_;
  std::string shape_;
  std::size_t tokens_kept_ = 0;
};

}  // namespace
}  // namespace syntax

ast::File parse_file(const Source& source, Report& report) {
  ast::File file;
  syntax::Layout layout(source, 0, report);
  syntax::SkeletonParser parser(source, report);
  syntax::Skeletons skeletons(parser);
  syntax::Filler filler{source, *file.arena, report, file.broken_names};
  // Reading the clock takes about as long as a short line does.
  constexpr std::size_t lines_between_polls = 256;
  for (std::size_t line = 0; !layout.finished(); ++line) {
    if (line % lines_between_polls == 0) runtime::poll();
    filler.tokens = layout.next_line();
    for (const ast::Statement& skeleton : skeletons.of(filler.tokens)) {
      if (const auto statement = filler.fill_line(skeleton)) file.statements.push_back(*statement);
    }
  }
  for (const syntax::Token& name : parser.broken_names())
    file.broken_names.push_back(filler.unquote(name.in(source).text()));
  return file;
}

ast::Expression parse_expression(const Source& source, std::size_t offset, ast::Arena& arena) {
  Report report;
  syntax::Layout layout(source, offset, report);
  std::vector<std::string_view> unused;
  syntax::Filler filler{source, arena, report, unused, layout.rest()};
  return filler.fill(syntax::SkeletonParser(source, report).read_expression(filler.tokens, arena));
}

}  // namespace qbn
