#include "compiler/front/formats/xml.h"

#include <algorithm>
#include <sstream>

#include "compiler/support/text.h"

namespace qbn {
namespace {

constexpr std::string_view spaces = " \t\r\n";

/// A comment may cut it into pieces.
std::string text_in(pugi::xml_node element, std::string_view joint) {
  std::string text;
  for (const pugi::xml_node piece : element.children()) (text += piece.value()) += joint;
  return text;
}

template <class Visit>
void split(std::string_view text, Visit visit) {
  for (std::size_t start = text.find_first_not_of(spaces); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(spaces, start);
    visit(text.substr(start, end - start));
    start = text.find_first_not_of(spaces, end);
  }
}

Location span_in(const Source& source, std::ptrdiff_t offset, std::size_t length) {
  const std::size_t start = std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(source.text));
  return {&source, static_cast<std::uint32_t>(start),
          static_cast<std::uint32_t>(std::min(length, source.text.size() - start))};
}

}  // namespace

XmlFile::XmlFile(const Source& source) : source_(source) {
  const pugi::xml_parse_result result = document_.load_buffer(source.text.data(), source.text.size());
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  if (!result)
    fail(span_in(source, result.offset, 1), "this is not well-formed XML: {}", fold_case(result.description()));
}

pugi::xml_node XmlFile::root(std::string_view tag, std::string_view format) const {
  const pugi::xml_node found = document_.document_element();
  if (tag_of(found) != tag) fail(place(found), "this is not {}, whose root is <{}>", format, tag);
  return found;
}

Location XmlFile::place(pugi::xml_node element) const {
  return span_in(source_, element.offset_debug(), std::string_view(element.name()).size());
}

Word XmlFile::word(pugi::xml_node element) const {
  std::string text = text_in(element, "");
  text.erase(text.find_last_not_of(spaces) + 1).erase(0, text.find_first_not_of(spaces));
  return {std::move(text), place(element)};
}

std::vector<Word> XmlFile::words(pugi::xml_node element) const {
  std::vector<Word> words;
  split(text_in(element, " "), [&](std::string_view text) { words.push_back({std::string(text), place(element)}); });
  return words;
}

std::vector<double> XmlFile::numbers(pugi::xml_node element) const {
  std::vector<double> numbers;
  split(text_in(element, " "), [&](std::string_view text) {
    const auto number = parse_number(text);
    if (!number) fail(place(element), "expected a number, found '{}'", text.substr(0, 40));
    numbers.push_back(*number);
  });
  return numbers;
}

std::string tag_of(pugi::xml_node node) {
  std::string tag = node.name();
  std::ranges::transform(tag, tag.begin(), [](unsigned char c) { return std::tolower(c); });
  return tag;
}

void append_text(pugi::xml_node parent, const char* tag, const std::string& text) {
  parent.append_child(tag).text() = text.c_str();
}

std::string xml_text(pugi::xml_document& document) {
  pugi::xml_node declaration = document.prepend_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  std::ostringstream text;
  document.save(text, "  ");
  std::string xml = std::move(text).str();
  // pugixml writes any control character as a reference, and XML 1.0 allows only these.
  for (std::size_t at = xml.find("&#"); at != std::string::npos; at = xml.find("&#", at + 1)) {
    const std::string code = xml.substr(at + 2, 2);
    if (code != "09" && code != "10" && code != "13")
      fail({}, "XML cannot hold the control character {} that a name or label has", code);
  }
  return xml;
}

}  // namespace qbn
