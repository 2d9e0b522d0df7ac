#include "compiler/learn/places.h"

#include <algorithm>

namespace qbn::learn {

void Places::propose(const Edits& edits) {
  for (const auto& [place, text] : edits) {
    if (place.source != &source_ || text.empty()) continue;
    auto& [first, fits] = texts_.try_emplace({place.offset, place.length}, text, true).first->second;
    fits = fits && first == text && place.text().find('#') == std::string_view::npos;
  }
}

void Places::force(Location place, const std::string& text) {
  if (place.source == &source_) texts_[{place.offset, place.length}] = {text, true};
}

bool Places::take(const Edits& edits) const {
  return std::ranges::all_of(edits, [&](const Edit& edit) {
    return edit.first.source == &source_ && texts_.at({edit.first.offset, edit.first.length}).second;
  });
}

std::string Places::text() const {
  std::string all;
  std::size_t done = 0;
  for (const auto& [place, entry] : texts_) {
    if (!entry.second || place.first < done) continue;
    all += source_.text.substr(done, place.first - done) + entry.first;
    done = place.first + place.second;
  }
  return all + source_.text.substr(done);
}

}  // namespace qbn::learn
