#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compiler/front/formats/open_psa.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn::psa {
namespace {

std::optional<double> number_in(std::string_view text) {
  return text == "true" ? 1 : text == "false" ? 0 : parse_number(text);
}

using Operands = std::span<const double>;
struct Operator {
  std::string_view tag;
  std::size_t operands;  ///< 0 for one or more.
  double (*apply)(Operands);
};

template <class Step>
double fold(Operands x) {
  return std::accumulate(x.begin() + 1, x.end(), x[0], Step{});
}

constexpr auto operators = std::to_array<Operator>({
    {"exponential", 2, [](Operands x) { return x[0] < 0 || x[1] < 0 ? NAN : -std::expm1(-x[0] * x[1]); }},
    {"add", 0, fold<std::plus<>>},
    {"sub", 0, fold<std::minus<>>},
    {"mul", 0, fold<std::multiplies<>>},
    {"div", 0, fold<std::divides<>>},
    {"min", 0, [](Operands x) { return std::ranges::min(x); }},
    {"max", 0, [](Operands x) { return std::ranges::max(x); }},
    {"mean", 0, [](Operands x) { return fold<std::plus<>>(x) / static_cast<double>(x.size()); }},
    {"neg", 1, [](Operands x) { return -x[0]; }},
    {"abs", 1, [](Operands x) { return std::abs(x[0]); }},
    {"exp", 1, [](Operands x) { return std::exp(x[0]); }},
    {"log", 1, [](Operands x) { return std::log(x[0]); }},
    {"log10", 1, [](Operands x) { return std::log10(x[0]); }},
    {"sqrt", 1, [](Operands x) { return std::sqrt(x[0]); }},
    {"pow", 2, [](Operands x) { return std::pow(x[0], x[1]); }},
});

/// Units are not converted, so any but hours would give a wrong number beside the mission time.
void check_unit(const XmlFile& file, pugi::xml_node element) {
  const std::string_view unit = element.attribute("unit").value();
  if (unit == "years" || unit == "years-1" || unit == "fit")
    fail(file.place(element), "the unit '{}' is not supported; give times in hours, and rates for each hour", unit);
}

}  // namespace

double value_of(const XmlFile& file, pugi::xml_node element) {
  const std::string_view text = trim(element.attribute("value").value());
  const std::optional<double> value = number_in(text);
  if (!value) fail(file.place(element), "expected a number as the value, found '{}'", text.substr(0, 40));
  return *value;
}

Numbers::Numbers(const XmlFile& file, std::span<const std::string> definitions) : file_(file) {
  for (const std::string_view definition : definitions) {
    const std::size_t split = definition.find('=');
    const std::optional<double> value =
        split == std::string_view::npos ? std::nullopt : number_in(trim(definition.substr(split + 1)));
    if (!value) wrong_call("for a fault tree, -D takes NAME=NUMBER, NAME=true or NAME=false, not '{}'", definition);
    const std::string name(trim(definition.substr(0, split)));
    if (!given_.try_emplace(name, *value, false).second) wrong_call("-D gives {} two values", name);
  }
}

std::optional<double> Numbers::replacement(const std::string& name) {
  const auto found = given_.find(name);
  if (found == given_.end()) return std::nullopt;
  found->second.second = true;
  return found->second.first;
}

void Numbers::finish() {
  for (const auto& [name, given] : given_) {
    if (!given.second)
      wrong_call("-D gives {}, but the fault tree uses no parameter, house event or mission_time of that name", name);
  }
}

double Numbers::parameter(pugi::xml_node reference, const std::string& scope) {
  const std::size_t index = parameters.find(file_, reference, scope, "parameter");
  const Element& own = parameters.elements[index];
  if (const auto known = known_.find(index); known != known_.end()) {
    const std::optional<double> value = known->second;
    if (!value) fail(file_.place(reference), "the parameter {} depends on itself", own.name);
    return *value;
  }
  check_unit(file_, own.xml);
  known_[index] = std::nullopt;
  try {
    const std::optional<double> given = replacement(own.name);
    const double value = given ? *given : evaluate(only_content(file_, own.xml, "an expression"), own.scope);
    known_[index] = value;
    return value;
  } catch (const Error&) {
    known_.erase(index);
    throw;
  }
}

double Numbers::operate(pugi::xml_node expression, const std::string& scope) {
  const std::string tag = tag_of(expression);
  check_unit(file_, expression);
  if (tag == "float" || tag == "int" || tag == "bool") return value_of(file_, expression);
  if (tag == "parameter") return parameter(expression, scope);
  if (tag == "pi") return std::numbers::pi;
  constexpr double a_year = 8760;
  if (tag == "system-mission-time") return replacement("mission_time").value_or(a_year);
  const auto* const found = std::ranges::find(operators, tag, &Operator::tag);
  if (found == operators.end()) refuse(file_, expression);
  std::vector<double> operands;
  for (const pugi::xml_node operand : contents_of(expression)) operands.push_back(evaluate(operand, scope));
  if (found->operands == 0 ? operands.empty() : operands.size() != found->operands)
    fail(file_.place(expression), "<{}> cannot take {} operands", tag, operands.size());
  const double value = found->apply(operands);
  if (!std::isfinite(value))
    fail(file_.place(expression), "<{}> has no value for {}", tag, fmt::join(operands, " and "));
  return value;
}

double Numbers::evaluate(pugi::xml_node expression, const std::string& scope) {
  if (depth_ == limits::formula_depth)
    exceed(file_.place(expression), limits::formula_depth, "levels in an expression");
  const auto leave = [](std::size_t* depth) { --*depth; };
  const std::unique_ptr<std::size_t, decltype(leave)> level(&++depth_, leave);
  return operate(expression, scope);
}

double Numbers::probability(pugi::xml_node expression, const std::string& scope) {
  const double p = evaluate(expression, scope);
  if (p < 0 || p > 1) fail(file_.place(expression), "a probability lies between 0 and 1, and {} does not", p);
  return p;
}

std::vector<double> common_cause_probabilities(const XmlFile& file, const Element& group, std::size_t members,
                                               Numbers& numbers) {
  const std::string_view model = group.xml.attribute("model").value();
  const Location place = file.place(group.xml);
  if (model != "beta-factor" && model != "MGL" && model != "alpha-factor" && model != "phi-factor")
    fail(place, "there is no common-cause model '{}'; there are beta-factor, MGL, alpha-factor and phi-factor", model);
  if (!group.xml.child("distribution")) fail(place, "the group {} has no <distribution>", group.name);
  const double total =
      numbers.probability(only_content(file, group.xml.child("distribution"), "an expression"), group.scope);

  const std::size_t lowest = model == "beta-factor" ? members : model == "MGL" ? 2 : 1;
  std::vector<double> factors(lowest);
  for (const pugi::xml_node factor :
       (group.xml.child("factors") ? group.xml.child("factors") : group.xml).children("factor")) {
    if (factors.size() > members) fail(file.place(factor), "this is one factor too many for {} members", members);
    if (factor.attribute("level").as_ullong(factors.size()) != factors.size())
      fail(file.place(factor), "expected the factor of level {} here", factors.size());
    factors.push_back(numbers.probability(only_content(file, factor, "an expression"), group.scope));
  }
  if (factors.size() == lowest) fail(place, "the group {} has no <factor>", group.name);
  factors.resize(members + 2);
  double sum = 0;
  for (std::size_t size = 1; size <= members; ++size)
    sum += factors[size] * static_cast<double>(model == "phi-factor" ? 1 : size);
  if (model == "phi-factor" && std::abs(sum - 1) > 1e-4)
    fail(place, "the factors of {} add up to {}, not 1", group.name, sum);
  if (model == "alpha-factor" && sum == 0) fail(place, "the factors of {} are all 0", group.name);

  std::vector<double> by_size(members + 1);
  double sets = 1;      // Of this size, with one given member.
  double reaching = 1;  // The share of a member's failures that take at least so many.
  for (std::size_t size = 1; size <= members; ++size) {
    const auto k = static_cast<double>(size);
    by_size[size] = total * (model == "beta-factor"    ? (size == 1 ? 1 - factors[members] : factors[size])
                             : model == "MGL"          ? reaching * (1 - factors[size + 1]) / sets
                             : model == "alpha-factor" ? k * factors[size] / sum / sets
                                                       : factors[size]);
    reaching *= factors[size + 1];
    sets *= (static_cast<double>(members) - k) / k;
  }
  return by_size;
}

}  // namespace qbn::psa
