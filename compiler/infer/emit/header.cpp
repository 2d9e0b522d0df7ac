// The C header of an object. Users' names appear only as escaped strings and as derived identifiers.
#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compiler/infer/emit/build.h"

namespace qbn::emitter {
namespace {

/// A question mark could begin a trigraph.
std::string literal(std::string_view text) {
  std::string out = "\"";
  for (const unsigned char c : text) {
    const bool plain = c >= ' ' && c < 0x7F && c != '"' && c != '\\' && c != '?';
    out += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return out + '"';
}

class Constants {
 public:
  explicit Constants(std::string prefix) : prefix_(std::move(prefix)) {}

  /// Words that come to the same identifier get _2, _3 and so on.
  void add(std::string_view words, std::size_t value) {
    std::string stem = prefix_ + '_';
    for (const unsigned char c : words) {
      if (c < 0x80 && std::isalnum(c) != 0)
        stem += static_cast<char>(c >= 'a' ? c - 'a' + 'A' : c);
      else if (stem.back() != '_')
        stem += '_';
    }
    if (stem.back() == '_' && stem.size() > prefix_.size() + 1) stem.pop_back();
    std::string name = stem;
    for (int& repeat = repeats_[stem]; !taken_.insert(name).second;) name = fmt::format("{}_{}", stem, ++repeat + 1);
    lines_ += fmt::format("  {} = {},\n", name, value);
  }

  /// Those added since the last.
  std::string finish(std::string_view comment) {
    return lines_.empty() ? "" : fmt::format("/* {} */\nenum {{\n{}}};\n\n", comment, std::exchange(lines_, {}));
  }

 private:
  std::string prefix_;
  std::unordered_set<std::string> taken_{prefix_ + "_QBN_H", prefix_ + "_WORKSPACE_DOUBLES"};
  std::unordered_map<std::string, int> repeats_;
  std::string lines_;
};

/// Without its sign, -1 would take the name of 1.
std::string with_sign(const std::string& state) {
  const std::size_t digit = state.find_first_not_of("-<>=");
  if (digit == std::string::npos || std::isdigit(static_cast<unsigned char>(state[digit])) == 0) return state;
  std::string words;
  for (const char sign : state.substr(0, digit))
    words += sign == '-' ? "minus " : sign == '<' ? "lt " : sign == '>' ? "gt " : "eq ";
  return words + state.substr(digit);
}

std::string constants_text(const Signature& signature, const CaseProgram& program, const std::string& prefix) {
  const Network& network = signature.network;
  Constants constants(prefix);
  constants.add("ok", 0);
  constants.add("out of range", static_cast<int>(Status::Fault));
  constants.add("impossible", static_cast<int>(Status::Impossible));
  constants.add("no memory", static_cast<int>(Status::Limit));
  std::string text = constants.finish("Statuses.");
  constants.add("inputs", signature.columns.size());
  constants.add("outputs", program.output_size);
  text += constants.finish("The numbers in a row.");
  for (std::size_t c = 0; c < signature.columns.size(); ++c)
    constants.add("input " + network.nodes[signature.columns[c]].name, c);
  text += constants.finish("The places in a row of inputs.");
  std::size_t place = 0;
  for (const NodeId id : signature.targets) {
    for (const std::string& state : network.nodes[id].domain->names())
      constants.add(fmt::format("output {} {}", network.nodes[id].name, with_sign(state)), place++);
  }
  text += constants.finish("The places in a row of outputs.");
  for (const NodeId id : signature.columns) {
    for (State state = 0; state < network.nodes[id].states(); ++state)
      constants.add(fmt::format("{} {}", network.nodes[id].name, with_sign(network.nodes[id].domain->name(state))),
                    state);
  }
  return text + constants.finish("The states of the inputs. -1 is unobserved.");
}

std::string names_text(const Network& network, std::span<const NodeId> nodes, const std::string& function) {
  std::string states;
  std::string lists;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = network.nodes[nodes[i]];
    states += fmt::format("  static const char *const names_{}[] = {{{}", i, literal(node.name));
    for (const std::string& state : node.domain->names()) states += ", " + literal(state);
    states += ", NULL};\n";
    lists += fmt::format("names_{}, ", i);
  }
  return fmt::format(
      "static inline const char *const *const *{}(void) {{\n{}"
      "  static const char *const *const all[] = {{{}NULL}};\n  return all;\n}}\n\n",
      function, states, lists);
}

/// Empty unless some input has intervals.
std::string intervals_text(const Signature& signature, const std::string& name) {
  const auto number = [](double edge) {
    return std::isfinite(edge) ? fmt::format("{:#}", edge) : edge > 0 ? "HUGE_VAL" : "-HUGE_VAL";
  };
  std::string cases;
  for (std::size_t c = 0; c < signature.columns.size(); ++c) {
    const Intervals& intervals = signature.network.nodes[signature.columns[c]].domain->intervals();
    if (intervals.empty()) continue;
    cases += fmt::format("    case {}:\n", c);
    for (std::size_t state = 0; state < intervals.size(); ++state) {
      const auto [low, high, holds_low, holds_high] = intervals[state];
      cases += fmt::format("      if (x {} {} && x {} {}) return {};\n", holds_low ? ">=" : ">", number(low),
                           holds_high ? "<=" : "<", number(high), state);
    }
    cases += "      break;\n";
  }
  if (cases.empty()) return {};
  return fmt::format(R"(#include <math.h>

/* The state of an input that a number picks. NaN is unobserved; outside all intervals it is out of range. */
static inline int32_t {}_interval_of(int input, double x) {{
  if (isnan(x)) return -1;
  switch (input) {{
{}  }}
  return INT32_MAX;
}}

)",
                     name, cases);
}

constexpr const char* static_functions =
    R"(/* Each output node's distribution, for each row of states. A row that fails gets NaN, the others are still
 * answered, and the status is that of the first to fail. Threads may call it at once. */
int {0}_marginals(const int32_t *inputs, size_t rows, double *outputs);

/* The same with no allocation, and a status for each row. Threads need a workspace each. */
int {0}_marginals_in(double *workspace, const int32_t *inputs, size_t rows, double *outputs, int32_t *statuses);
)";

constexpr const char* dynamic_functions = R"(/* One stream. It can be copied, and holds no pointers. */
typedef struct {{
  double log_evidence;
  double steps;
  double belief[{1}];
}} {0}_state;

int {0}_init({0}_state *state);

/* Takes one step's inputs, and gives the outputs' distributions given all steps so far. A step that fails
 * gets NaN, and leaves the state as it was. */
int {0}_step({0}_state *state, const int32_t *inputs, double *outputs);

/* The same with no allocation. */
int {0}_step_in(double *workspace, {0}_state *state, const int32_t *inputs, double *outputs);
)";

}  // namespace

std::string write_header(const Signature& signature, const CaseProgram& program, const std::string& name) {
  const std::string prefix = boost::to_upper_copy(name, std::locale::classic());
  return fmt::format(R"(/* Made by qbnc build. Link with the object of the same name, and with libm. */
#ifndef {0}_QBN_H
#define {0}_QBN_H

#include <stddef.h>
#include <stdint.h>

{1}/* A list for each node, of its name and then its states. All lists end with NULL. */
{2}{3}/* The length of a workspace. It needs no initialising. */
#define {0}_WORKSPACE_DOUBLES {4}

#ifdef __cplusplus
extern "C" {{
#endif

{5}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     prefix, constants_text(signature, program, prefix) + intervals_text(signature, name),
                     names_text(signature.network, signature.columns, name + "_input_names"),
                     names_text(signature.network, signature.targets, name + "_output_names"), program.workspace_size,
                     fmt::format(fmt::runtime(signature.network.is_dynamic() ? dynamic_functions : static_functions),
                                 name, program.memory_size - Belief));
}

}  // namespace qbn::emitter
