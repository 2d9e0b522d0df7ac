// XML by pugixml, with places for messages. It expands no entity that a file defines, and fetches nothing.
#pragma once

#include <pugixml.hpp>

#include "compiler/front/formats/draft.h"

namespace qbn {

class XmlFile {
 public:
  explicit XmlFile(const Source& source);

  /// `format` names what a file with another root is not.
  [[nodiscard]] pugi::xml_node root(std::string_view tag, std::string_view format) const;
  [[nodiscard]] Location place(pugi::xml_node element) const;
  /// Its text, without spaces at the ends.
  [[nodiscard]] Word word(pugi::xml_node element) const;
  /// Its text, split at spaces.
  [[nodiscard]] std::vector<Word> words(pugi::xml_node element) const;
  [[nodiscard]] std::vector<double> numbers(pugi::xml_node element) const;

 private:
  const Source& source_;
  pugi::xml_document document_;
};

/// In lower case; empty for what is no element.
std::string tag_of(pugi::xml_node node);

void append_text(pugi::xml_node parent, const char* tag, const std::string& text);
std::string xml_text(pugi::xml_document& document);

}  // namespace qbn
