// UTF-8 text as people see it, by utf8proc, and help with misspelt names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace qbn {

/// The offset of the first byte that is not UTF-8, if there is one.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);

/// The offset of the first character that is no letter, mark, digit or underscore, if there is one.
std::optional<std::size_t> find_non_letter(std::string_view text);

/// Terminal columns.
std::size_t display_width(std::string_view text);

/// With control characters and invalid bytes replaced, so that a terminal shows it as text.
std::string printable(std::string_view text);

/// Equal for spellings that differ only in letter case or in Unicode normal form.
std::string fold_case(std::string_view text);

std::string_view trim(std::string_view text);

/// The trimmed parts between separators that are outside brackets and quotes.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);
/// Without the double quotes around it, if it has them.
std::string_view without_quotes(std::string_view text);

/// The finite number that the whole of `text` spells.
std::optional<double> parse_number(std::string_view text);

/// The shortest spelling that reads back as `value`, with whole numbers written out.
std::string number_text(double value);

/// "1.5 GB".
std::string bytes_text(double bytes);

/// "; did you mean 'x'?" if one of the names is close, and otherwise nothing.
std::string suggestion(std::string_view wrong, std::span<const std::string_view> names);
std::string suggestion(std::string_view wrong, std::span<const std::string> names);

/// "a, b, c", with the middle left out of a long list.
std::string listing(std::span<const std::string> names);

}  // namespace qbn
