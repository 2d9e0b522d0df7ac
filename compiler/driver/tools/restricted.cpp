#include "compiler/driver/tools/restricted.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "compiler/front/formats/qbn_writer.h"
#include "compiler/infer/logic/encoding.h"
#include "compiler/support/overloaded.h"

namespace qbn {
namespace {

/// A binary node as it stands or, for a gate's missing upstream, its negation.
bool is_plain(const ExprPtr& input, bool negated = false) {
  return input->operation == Operation::Constant ||
         (input->operation == Operation::Lookup &&
          *input->values == (negated ? std::vector{1.0, 0.0} : std::vector{0.0, 1.0}));
}

/// Empty if the node is restricted.
std::string_view objection_to(const Node& node) {
  if (node.states() != 2) return "it is not binary";
  constexpr std::string_view not_plain = "one of its inputs is a condition, not a binary node";
  return std::visit(
      Overloaded{[&](const Table& table) -> std::string_view {
                   if (!node.parents.empty()) return "it has a table";
                   return std::ranges::count(table.probabilities, 0) > 0 ? "it is a root that is not free" : "";
                 },
                 [](const SparseTable&) -> std::string_view { return "it has a table"; },
                 [&](const NoisyMax& noisy) -> std::string_view {
                   if (noisy.kind == NoisyMax::Kind::Max) return "it is a noisy-MAX";
                   for (const Cause& cause : noisy.causes) {
                     if (!is_plain(cause.active, noisy.kind == NoisyMax::Kind::Gate && &cause == noisy.causes.data()))
                       return not_plain;
                   }
                   return "";
                 },
                 [&](const Function& function) -> std::string_view {
                   if (function.value->operation != Operation::AtMostOne) return "it is a function";
                   return std::ranges::all_of(function.value->operands,
                                              [](const ExprPtr& input) { return is_plain(input); })
                              ? ""
                              : not_plain;
                 }},
      node.distribution);
}

class Rewriter final : public BitSink {
 public:
  explicit Rewriter(const Network& network) : network_(network) {}

  Bit always() override {
    if (always_ == 0) observed_.push_back(always_ = add({Form::Root}));
    return always_;
  }
  Bit free_bit(Variable /*variable*/, State /*state*/) override { return add({Form::Root}); }

  // An OR with a negated input is a negated gate with that input upstream.
  Bit any_of(std::span<const Bit> bits) override {
    const auto upstream = std::ranges::find_if(bits, [](Bit bit) { return bit < 0; });
    if (upstream == bits.end()) return add({Form::Or, as_nodes(bits)});
    std::vector<Bit> inputs{-*upstream};
    inputs.insert(inputs.end(), bits.begin(), upstream);
    inputs.insert(inputs.end(), upstream + 1, bits.end());
    return -add({Form::Gate, as_nodes(inputs)});
  }
  Bit at_most_one(std::span<const Bit> bits) override {
    return bits.size() < 2 ? always() : add({Form::Exclusive, as_nodes(bits)});
  }
  void require(std::span<const Bit> clause, std::optional<Rule> /*rule*/) override {
    const Bit holds = clause.empty() ? -always() : clause.size() == 1 ? clause[0] : any_of(clause);
    observed_.push_back(holds);
  }

  std::string text(const StateBits& bits) {
    for (const NodeId id : network_.all_nodes()) {
      const Node& node = network_.nodes[id];
      const bool is_bool = node.domain->names() == std::vector<std::string>{"false", "true"};
      for (State state = 1; state < node.states(); ++state) {
        Bit bit = as_node(bits[id][state]);
        if (!parts_[bit].name.empty()) bit = add({Form::Or, {bit}});
        name(bit, is_bool ? node.name : fmt::format("{}={}", node.name, node.domain->name(state)));
      }
    }
    if (parts_.size() == 1) always();
    for (Bit bit = 1; bit < std::ssize(parts_); ++bit) {
      if (parts_[bit].name.empty()) name(bit, fmt::format("_{}", bit));
    }
    std::string text = "# A restricted network. \"x=s\" is true where x is s; where none is, x has its first state.\n";
    for (const Part& part : std::span(parts_).subspan(1))
      text += fmt::format("node {}: bool ~ {}\n", part.name, distribution(part));
    for (const Bit bit : observed_)
      text += fmt::format("observe {}{}\n", bit < 0 ? "!" : "", parts_[std::abs(bit)].name);
    return text;
  }

 private:
  enum class Form : std::uint8_t { Root, Or, Gate, Exclusive };
  struct Part {
    Form form = Form::Root;
    std::vector<Bit> inputs;
    Bit negation = 0;
    std::string name;
  };

  Bit add(Part part) {
    parts_.push_back(std::move(part));
    return static_cast<Bit>(parts_.size() - 1);
  }

  Bit as_node(Bit bit) {
    if (bit > 0) return bit;
    if (parts_[-bit].negation == 0) {
      const Bit negation = add({Form::Gate, {always(), -bit}});
      parts_[-bit].negation = negation;
    }
    return parts_[-bit].negation;
  }

  std::vector<Bit> as_nodes(std::span<const Bit> bits) {
    std::vector<Bit> nodes;
    for (const Bit bit : bits) nodes.push_back(as_node(bit));
    return nodes;
  }

  void name(Bit bit, std::string wanted) {
    while (!names_.insert(wanted).second) wanted += '\'';
    parts_[bit].name = quoted_name(wanted);
  }

  [[nodiscard]] std::string distribution(const Part& part) const {
    std::vector<std::string_view> inputs;
    inputs.reserve(part.inputs.size());
    for (const Bit input : part.inputs) inputs.emplace_back(parts_[input].name);
    if (part.form == Form::Root) return "any";
    if (part.form == Form::Gate && inputs.size() > 1)
      return fmt::format("gate({} unless {})", inputs[0], fmt::join(std::span(inputs).subspan(1), ", "));
    return fmt::format("{}({})", part.form == Form::Exclusive ? "exclusive" : "or", fmt::join(inputs, ", "));
  }

  const Network& network_;
  std::vector<Part> parts_{1};  ///< By Bit.
  std::vector<Bit> observed_;
  Bit always_ = 0;
  // A node of such a name would hide a word of the language.
  std::unordered_set<std::string> names_{"bool", "any", "or", "gate", "exclusive", "true", "false", "_"};
};

}  // namespace

void require_restricted(const Network& network) {
  Report report;
  for (const Node& node : network.nodes) {
    if (const std::string_view objection = objection_to(node); !objection.empty())
      report.error(node.location, fmt::format("{} is not restricted: {}", node.name, objection));
  }
  for (const Observation& observation : network.observations) {
    if (!fixed_state(*observation.condition))
      report.error(observation.location, "this evidence is not restricted: it is no single state of a node");
  }
  for (const Potential& potential : network.potentials) report.error(potential.location, "a weight is not restricted");
  report.conclude();
}

std::string to_restricted(const Network& network) {
  Rewriter rewriter(network);
  return rewriter.text(encode(lower_for_search(network, Reading::Possibilities), rewriter, false));
}

}  // namespace qbn
