// Splits the text formats of other tools into words, quoted strings and punctuation. These files
// are mostly numbers, so it is hand-written for speed and copies nothing.
#pragma once

#include <array>

#include "compiler/ir/domain.h"
#include "compiler/support/error.h"

namespace qbn {

/// A name that is not empty and is UTF-8.
std::string checked_name(std::string_view name, Location location);
/// Refuses a name that is listed twice.
DomainPtr domain_of(std::vector<std::string> states, std::span<const Location> places, Intervals intervals = {});
DomainPtr domain_of(std::span<const Location> names);
/// That of the type `bool`.
DomainPtr truth_domain();

class Scanner {
 public:
  struct Syntax {
    std::string_view punctuation;   ///< Characters that end a word.
    std::string_view line_comment;  ///< What starts one.
    bool block_comments = false;    ///< As in C.
    bool escapes = false;           ///< A backslash hides a quote, and quotes may span lines.
  };

  Scanner(const Source& source, const Syntax& syntax);

  /// From here on these characters end a word, or with `false` are part of one.
  void set_punctuation(std::string_view characters, bool is_punctuation);

  bool at_end() { return peek() == 0; }
  /// The next character, or 0 at the end.
  char peek() {
    while (kind_at(position_) == Kind::Space) ++position_;
    if (kind_at(position_) == Kind::MaybeComment) skip_comments();
    return source_.text[position_];
  }
  bool accept(char punctuation) {
    if (peek() != punctuation) return false;
    taken_ = ++position_;
    return true;
  }
  void expect(char punctuation);
  /// Takes the next word if it is `keyword`, in any letter case.
  bool accept(std::string_view keyword);
  /// A word, or what stands between double quotes. `what` describes it for the error.
  Location name(std::string_view what);
  double number();
  std::size_t count(std::string_view what, std::uint64_t limit);
  /// The text up to `end`, which is taken too. Quotes may hide one.
  Location text_until(char end);

  /// Where the next token is.
  Location here();
  /// From `start` to the last token taken.
  [[nodiscard]] Location since(Location start) const;
  [[noreturn]] void expected(std::string_view what);

 private:
  enum class Kind : std::uint8_t { Letter, MaybeComment, Space, Punctuation };

  /// The text's terminating zero counts as punctuation, so no loop has to test for the end.
  [[nodiscard]] Kind kind_at(std::size_t position) const {
    return kinds_[static_cast<unsigned char>(source_.text[position])];
  }
  [[nodiscard]] bool ends_word(std::size_t position) const {
    return kind_at(position) >= Kind::Space || (kind_at(position) == Kind::MaybeComment && comment_at(position));
  }
  void skip_comments();
  [[nodiscard]] bool comment_at(std::size_t position) const;
  [[nodiscard]] Location span(std::size_t from, std::size_t to) const;

  const Source& source_;
  std::string_view text_;
  Syntax syntax_;
  std::array<Kind, 256> kinds_{};
  std::size_t position_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace qbn
