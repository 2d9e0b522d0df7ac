// `causes` and `importance`: which roots bring a condition about, and how much each matters.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/driver/by_solving.h"
#include "compiler/driver/each_case.h"
#include "compiler/infer/fault_tree.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/findings.h"

namespace qbn {
namespace {

/// What a row starts its lines with, kept for after the data has been read.
struct RowOfSets {
  std::array<std::uint64_t, 2> labels;
  std::vector<std::string> kept;
  std::vector<diagram::CutSets::Set> sets;
};

class Importance {
 public:
  explicit Importance(const Question& question) : question_(question), network_(question.network) {}

  /// False if the evidence is impossible.
  bool add_lines(Line line) {
    const std::vector<bool> relevant = relevant_nodes(network_, nodes_of(*question_.condition));
    std::vector<bool> is_observed(relevant.size());
    for (const Observation& observation : network_.observations) {
      if (const auto fixed = fixed_state(*observation.condition)) is_observed[fixed->first] = true;
    }
    std::vector<std::pair<NodeId, State>> roots;
    std::vector<NodeId> targets;
    for (const NodeId id : network_.all_nodes()) {
      const Node& node = network_.nodes[id];
      const std::optional<State> on = true_state(node);
      if (!on || !node.parents.empty() || is_observed[id] || std::holds_alternative<Function>(node.distribution))
        continue;
      roots.emplace_back(id, *on);
      if (relevant[id]) targets.push_back(id);
    }
    const Result before = solve(network_, targets, false);
    if (before.impossible()) return false;
    const Result after = solve(network_, targets, true);
    const double log_p = after.log_evidence - before.log_evidence;
    if (after.impossible()) wrong_call("the condition is impossible, so no root has any importance for it");
    const double p = std::exp(log_p);

    std::vector<std::pair<std::array<double, 4>, NodeId>> lines;
    for (std::size_t at = 0; const auto& [id, on] : roots) {
      if (!relevant[id]) {
        lines.push_back({{0, 0, 1, 1}, id});
        continue;
      }
      // By Bayes' rule, what a state does to the condition is what the condition does to the state.
      const auto ratio = [&, id = id](State state) {
        const double prior = before.values[at + state];
        return prior > 1e-200 ? after.values[at + state] / prior : std::exp(log_probability_with(id, state) - log_p);
      };
      const double raised = ratio(on);
      const double lowered = ratio(1 - on);
      double birnbaum = p * (raised - lowered);
      if (std::abs(raised - lowered) < 1e-6)
        birnbaum = small_birnbaum(id).value_or(std::abs(raised - lowered) < 1e-12 ? 0 : birnbaum);
      // 1 - P0 / P, without the subtraction.
      const double share = before.values[at + on] * (p > 0 ? birnbaum / p : raised - lowered);
      lines.push_back({{birnbaum, lowered == 0 ? 1 : share, raised, 1 / lowered}, id});
      at += 2;
    }
    std::ranges::stable_sort(lines, std::greater{}, [](const auto& each) { return static_cast<float>(each.first[1]); });
    const auto page = question_.answers.page();
    for (const auto& [figures, id] : lines) {
      line.texts = {&network_.nodes[id].name, 1};
      line.numbers = figures;
      page->add(line);
    }
    page->commit();
    return true;
  }

 private:
  [[nodiscard]] Result solve(const Network& given, const std::vector<NodeId>& targets, bool with_condition) const {
    Network network = copy_slice(given, 0);
    if (with_condition) network.observations.push_back({question_.condition});
    Solver::Options options =
        solver_options(targets.empty() ? Ask::Evidence : Ask::Marginals, network, targets, question_.request);
    options.threads = question_.request.threads;
    options.kernels = question_.kernels;
    Result result;
    Solver(network, options).solve({}, result);
    return result;
  }

  /// For a state that has no probability of its own to condition on.
  [[nodiscard]] double log_probability_with(NodeId root, State state) const {
    Network network = copy_slice(network_, 0);
    add_finding(network, {Intervention{root, state}});
    return solve(network, {}, true).log_evidence - solve(network, {}, false).log_evidence;
  }

  /// Two probabilities that nearly agree leave their difference no digits. A fault tree gives it without them.
  std::optional<double> small_birnbaum(NodeId root) {
    if (!std::exchange(has_tried_, true)) {
      try {
        birnbaums_ = FaultTree(network_, question_.condition, memory_for(question_.request)).birnbaum();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is no fault tree, so the difference must do.
      }
    }
    return birnbaums_.empty() ? std::nullopt : std::optional(birnbaums_[root]);
  }

  const Question& question_;
  const Network& network_;
  bool has_tried_ = false;
  std::vector<double> birnbaums_;
};

}  // namespace

// The counts of all rows are one answer, and their likeliest sets another.
void answer_causes(Question& question) {
  const Network& network = question.network;
  const bool has_numbers = first_quasi_node(network) == nullptr;
  question.heading.nodes.clear();
  question.heading.texts = {"count"};
  question.heading.list = "by_size";
  std::vector<RowOfSets> rows;
  const auto list_sets = [&] {
    question.answers.end();
    Heading heading = question.heading;
    heading.body = Heading::Body::Figures;
    heading.texts.clear();
    heading.list = "causes";
    if (has_numbers) heading.numbers = {"probability"};
    question.answers.begin(network, heading);
    const auto page = question.answers.page();
    for (const auto& [labels, kept, sets] : rows) {
      for (const auto& [events, probability] : sets) {
        std::vector<std::string> names;
        for (const Variable event : events) names.push_back(network.nodes[event].name);
        page->add({.numbers = {&probability, heading.numbers.size()}, .list = names, .kept = kept, .labels = labels});
        if (page->full()) page->commit();
      }
    }
    page->commit();
  };
  try {
    Cases(question).for_each([&](Line line) {
      if (!network.observations.empty() && find_conflict(network, false)) return false;
      FaultTree tree(network, question.condition, memory_for(question.request));
      const diagram::CutSets sets = tree.cut_sets();
      const std::vector<circuit::Count> counts = sets.count_by_size();
      const std::string count = std::accumulate(counts.begin(), counts.end(), circuit::Count(0)).str();
      std::vector<std::string> by_size;
      for (std::size_t size = 1; size < counts.size(); ++size) by_size.push_back(counts[size].str());
      if (!has_numbers) std::ranges::fill(tree.probabilities, 1);
      constexpr std::uint64_t by_default = 10;
      rows.push_back({line.labels,
                      {line.kept.begin(), line.kept.end()},
                      sets.likeliest(tree.probabilities, question.request.top.value_or(by_default))});
      line.texts = {&count, 1};
      line.list = by_size;
      question.answers.add_one(line);
      return true;
    });
  } catch (const Error& error) {
    if (error.status() == Status::Impossible && has_data(question.request)) list_sets();
    throw;
  }
  list_sets();
}

void answer_importance(Question& question) {
  question.heading.nodes.clear();
  question.heading.texts = {"node"};
  question.heading.numbers = {"birnbaum", "fussell_vesely", "achievement_worth", "reduction_worth"};
  Cases(question).for_each([&](const Line& line) { return Importance(question).add_lines(line); });
}

}  // namespace qbn
