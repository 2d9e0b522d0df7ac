// Fault trees in the Open-PSA Model Exchange Format.
#pragma once

#include <map>
#include <optional>

#include "compiler/front/formats/xml.h"

namespace qbn {

/// Each of the `definitions` is "name=number", for a parameter, a house event or the `mission_time`.
Network read_open_psa(const SourcePtr& source, std::span<const std::string> definitions, Report& report);

/// By its root.
bool is_open_psa(const Source& source);

namespace psa {

/// Something that the file defines.
struct Element {
  pugi::xml_node xml;
  std::string name;   ///< With the path of its containers, if it is private.
  std::string scope;  ///< That path.
};

/// Finds elements by a name that is local to a scope, or public, or a full path.
class Names {
 public:
  void add(const XmlFile& file, pugi::xml_node xml, const std::string& scope, bool is_private);
  /// `what` names the kind for the error.
  [[nodiscard]] std::size_t find(const XmlFile& file, pugi::xml_node reference, const std::string& scope,
                                 std::string_view what) const;

  std::vector<Element> elements;

 private:
  std::map<std::string, std::size_t> public_;
  std::map<std::string, std::size_t> by_path_;
};

/// The children of a definition, without its label and attributes.
std::vector<pugi::xml_node> contents_of(pugi::xml_node element);
pugi::xml_node only_content(const XmlFile& file, pugi::xml_node element, std::string_view what);
/// Of its `value`, where true is 1.
double value_of(const XmlFile& file, pugi::xml_node element);
[[noreturn]] void refuse(const XmlFile& file, pugi::xml_node element);

/// Works out expressions.
class Numbers {
 public:
  Numbers(const XmlFile& file, std::span<const std::string> definitions);

  Names parameters;
  double evaluate(pugi::xml_node expression, const std::string& scope);
  double probability(pugi::xml_node expression, const std::string& scope);
  /// What the caller has put for that name, if anything.
  std::optional<double> replacement(const std::string& name);
  /// Refuses a replacement that nothing has taken.
  void finish();

 private:
  double parameter(pugi::xml_node reference, const std::string& scope);
  double operate(pugi::xml_node expression, const std::string& scope);

  const XmlFile& file_;
  std::map<std::string, std::pair<double, bool>> given_;  ///< With whether it was taken.
  std::map<std::size_t, std::optional<double>> known_;    ///< Nothing while it is being worked out.
  std::size_t depth_ = 0;
};

/// For a common-cause group of so many members: the probability that exactly one given set of them fails together, by
/// the size of that set.
std::vector<double> common_cause_probabilities(const XmlFile& file, const Element& group, std::size_t members,
                                               Numbers& numbers);

}  // namespace psa
}  // namespace qbn
