// Edits to a model's text. Rows propose texts for places, and a place that is asked to take two stays as it is.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/support/source.h"

namespace qbn::learn {

/// One with no place stands for what cannot be written in the text, and one with no text goes along with any.
using Edit = std::pair<Location, std::string>;
using Edits = std::vector<Edit>;

class Places {
 public:
  explicit Places(const Source& source) : source_(source) {}

  void propose(const Edits& edits);
  void force(Location place, const std::string& text);
  /// Whether all of these proposals will be carried out.
  [[nodiscard]] bool take(const Edits& edits) const;
  [[nodiscard]] std::string text() const;

 private:
  const Source& source_;
  /// By offset and length: the first proposal, and whether it stands.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<std::string, bool>> texts_;
};

}  // namespace qbn::learn
