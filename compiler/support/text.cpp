#include "compiler/support/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>

namespace qbn {
namespace {

constexpr std::int32_t invalid = -1;

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Calls `stop(code point, its bytes)` until it returns true, and gives the offset where it did.
template <class Stop>
std::optional<std::size_t> find_character(std::string_view text, Stop stop) {
  for (std::size_t at = 0; at < text.size();) {
    std::int32_t code = bytes_of(text)[at];
    utf8proc_ssize_t length = 1;
    if (code >= 0x80) length = utf8proc_iterate(bytes_of(text) + at, std::ssize(text.substr(at)), &code);
    const std::string_view character = text.substr(at, length < 0 ? 1 : length);
    if (stop(length < 0 ? invalid : code, character)) return at;
    at += character.size();
  }
  return std::nullopt;
}

// Edits, where swapping two neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::size_t> find_invalid_utf8(std::string_view text) {
  return find_character(text, [](std::int32_t code, std::string_view) { return code == invalid; });
}

std::optional<std::size_t> find_non_letter(std::string_view text) {
  return find_character(text, [](std::int32_t code, std::string_view) {
    const auto category = utf8proc_category(code);
    return code != '_' && (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO);
  });
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  find_character(text, [&](std::int32_t code, std::string_view) {
    width += code < 0x80 ? 1 : utf8proc_charwidth(code);
    return false;
  });
  return width;
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  std::string shown;
  find_character(text, [&](std::int32_t code, std::string_view character) {
    const bool control = code < ' ' || (code >= 0x7F && code < 0xA0);
    shown += code == '\t' ? " " : control ? "\uFFFD" : character;
    return false;
  });
  return shown;
}

std::string fold_case(std::string_view text) {
  utf8proc_uint8_t* folded = nullptr;
  // NOLINTNEXTLINE(*EnumCastOutOfRange): the options are flags.
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE);
  const utf8proc_ssize_t length = utf8proc_map(bytes_of(text), std::ssize(text), &folded, options);
  const std::unique_ptr<void, decltype(&std::free)> owner(folded, std::free);
  return length < 0 ? std::string(text) : std::string(reinterpret_cast<char*>(folded), length);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  constexpr std::string_view spaces = " \t\r\n";
  while (!text.empty()) {
    if (spaces.find(text.front()) != std::string_view::npos) {
      text.remove_prefix(1);
    } else if (spaces.find(text.back()) != std::string_view::npos) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  int depth = 0;
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == separator && depth == 0 && !quoted)) {
      parts.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    } else {
      quoted = quoted != (text[i] == '"');
      depth += quoted ? 0 : text[i] == '[' ? 1 : text[i] == ']' ? -1 : 0;
    }
  }
  return parts;
}

std::string_view without_quotes(std::string_view text) {
  return text.size() > 1 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2) : text;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string number_text(double value) {
  // Indices of nodes come through here, and an integer is far quicker to spell.
  const bool is_whole = std::abs(value) < 1e15 && value == std::trunc(value);
  return is_whole ? std::to_string(static_cast<std::int64_t>(value)) : fmt::format("{}", value);
}

std::string bytes_text(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && bytes >= 999.5; ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

std::string suggestion(std::string_view wrong, std::span<const std::string_view> names) {
  constexpr std::size_t longest = 200;
  if (wrong.size() > longest) return {};
  const std::string folded = fold_case(wrong);
  std::size_t nearest = (wrong.size() + 1) / 3 + 1;
  std::string_view best;
  for (const std::string_view name : names) {
    if (name.size() >= wrong.size() + nearest || wrong.size() >= name.size() + nearest || name == wrong) continue;
    const std::size_t distance = edit_distance(folded, fold_case(name));
    if (distance < nearest) {
      nearest = distance;
      best = name;
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

std::string suggestion(std::string_view wrong, std::span<const std::string> names) {
  return suggestion(wrong, std::vector<std::string_view>(names.begin(), names.end()));
}

std::string listing(std::span<const std::string> names) {
  constexpr std::size_t most = 24;
  if (names.size() <= most) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{}, ..., {}", fmt::join(names.first(most - 2), ", "), names.back());
}

}  // namespace qbn
