#include "compiler/infer/sampling/neural_proposal.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "compiler/infer/sampling/belief_propagation.h"
#include "compiler/infer/sampling/trial_run.h"
#include "runtime/random.h"

namespace qbn::sampling {
namespace {

using elimination::Scope;

// A neuron's table may grow to this size to take more of its neighbours into account.
constexpr std::size_t most_cells = 1024;
// Listening to a neighbour costs time, so it must change the proposal by at least this much.
constexpr double least_influence = 0.05;

// Signals can be wrong, so they may not take a state below this share of what its parents predict.
constexpr double least_share = 0.03;
// Those floors multiply along a path, so this share of the attempts ignore the signals altogether.
constexpr double plain_share = 0.25;

void to_probabilities(std::span<double> logs) {
  const double largest = std::ranges::max(logs);
  for (double& value : logs) value = std::exp(value - largest);
  const double total = std::accumulate(logs.begin(), logs.end(), 0.0);
  for (double& value : logs) value /= total;
}

bool contains(const Scope& scope, Variable variable) { return std::ranges::find(scope, variable) != scope.end(); }

class ProposalWriter {
 public:
  ProposalWriter(const elimination::Problem& problem, std::span<const Variable> order, double epsilon)
      : problem_(problem), signals_(problem), epsilon_(epsilon), position_(order.size()), inputs_of_(order.size()) {
    for (std::size_t i = 0; i < order.size(); ++i) position_[order[i]] = i;
    for (std::size_t input = 0; input < problem.inputs.size(); ++input) {
      for (const Variable variable : problem.inputs[input].scope) inputs_of_[variable].push_back(input);
    }
  }

  void write(Variable variable, std::span<const double> learnt, Model& model, Guard& guard) const {
    std::vector<LogTerm>& corrections = model.corrections[variable] = {};
    const std::size_t states = problem_.sizes[variable];
    const Scope scope = choose_scope(variable);
    std::vector<double> proposal(problem_.cells(scope));
    LogTerm own{nodes_of(scope), std::vector<double>(proposal.size())};
    for (const std::size_t input : inputs_of_[variable]) {
      const Scope& whole = problem_.inputs[input].scope;
      Scope seen;
      std::ranges::copy_if(whole, std::back_inserter(seen), [&](Variable v) { return contains(scope, v); });
      add_to(proposal, scope, signals_.signal(input, seen), seen);
      if (drawn_before(input, variable).size() + 1 < whole.size()) continue;
      // This neuron completes the table, so its weight accounts for it.
      const auto values = std::span(problem_.values).subspan(problem_.inputs[input].first, problem_.cells(whole));
      std::vector<double> logs(values.size());
      std::ranges::transform(values, logs.begin(), [](double value) { return std::log(value); });
      if (seen.size() == whole.size()) {
        add_to(own.logs, scope, logs, whole);
      } else {
        corrections.push_back({nodes_of(whole), std::move(logs)});
      }
    }
    std::vector<double> plain = own.logs;
    for (std::size_t first = 0; first < proposal.size(); first += states) {
      for (std::size_t state = 0; state < learnt.size(); ++state) proposal[first + state] += learnt[state];
      finish_row(std::span(proposal).subspan(first, states), std::span(plain).subspan(first, states),
                 std::span(own.logs).subspan(first, states));
    }
    const auto is_neutral = [](double p, double term) { return p == 0 || std::abs(term) < 1e-12; };
    if (!std::ranges::equal(proposal, own.logs, is_neutral)) corrections.push_back(own);

    std::ranges::transform(plain, proposal, own.logs.begin(),
                           [](double a, double b) { return b == 0 ? 0 : std::log(a / b); });
    Node& node = model.network.nodes[variable];
    node.parents.assign(own.scope.begin(), own.scope.end() - 1);
    guard.ratios[variable].reset();
    if (!std::ranges::equal(proposal, own.logs, is_neutral)) {
      guard.ratios[variable] = std::move(own);
      node.parents.insert(node.parents.begin(), guard.chooser);
      proposal.insert(proposal.end(), plain.begin(), plain.end());
    }
    node.distribution = Table{proposal, std::vector<Location>(proposal.size() / states)};
  }

 private:
  static std::vector<NodeId> nodes_of(const Scope& scope) {
    std::vector<NodeId> nodes;
    for (const Variable variable : scope) nodes.emplace_back(variable);
    return nodes;
  }

  [[nodiscard]] Scope drawn_before(std::size_t input, Variable variable) const {
    Scope earlier;
    std::ranges::copy_if(problem_.inputs[input].scope, std::back_inserter(earlier),
                         [&](Variable v) { return position_[v] < position_[variable]; });
    return earlier;
  }

  /// How far the states of the earlier variables can move the table's signal.
  [[nodiscard]] double influence(std::size_t input, Variable variable) const {
    Scope scope = drawn_before(input, variable);
    if (scope.empty()) return 0;
    scope.push_back(variable);
    const std::size_t states = problem_.sizes[variable];
    std::vector<double> average = signals_.signal(input, {variable});
    std::vector<double> rows = signals_.signal(input, scope);
    to_probabilities(average);
    double largest = 0;
    for (std::size_t first = 0; first < rows.size(); first += states) {
      to_probabilities(std::span(rows).subspan(first, states));
      for (std::size_t state = 0; state < states; ++state)
        largest = std::max(largest, std::abs(rows[first + state] - average[state]));
    }
    return largest;
  }

  /// The earlier variables that the neuron listens to, and then its own. Its parents come first.
  [[nodiscard]] Scope choose_scope(Variable variable) const {
    std::vector<std::pair<double, std::size_t>> ranked;
    for (const std::size_t input : inputs_of_[variable]) {
      ranked.emplace_back(ranked.empty() ? 2 : influence(input, variable), input);
    }
    std::ranges::stable_sort(ranked, std::greater{}, &std::pair<double, std::size_t>::first);
    Scope scope{variable};
    for (const auto& [strength, input] : ranked) {
      Scope wider = scope;
      for (const Variable earlier : drawn_before(input, variable)) {
        if (!contains(wider, earlier)) wider.insert(wider.end() - 1, earlier);
      }
      if (strength > 1 || (strength >= least_influence && problem_.cells(wider) <= most_cells))
        scope = std::move(wider);
    }
    return scope;
  }

  /// Adds a table over some of the variables to one over all of them.
  void add_to(std::vector<double>& all, const Scope& scope, const std::vector<double>& part, const Scope& some) const {
    std::vector<std::size_t> places{0};
    for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
      const auto at = std::ranges::find(some, *variable);
      extend_offsets(places, problem_.sizes[*variable], at == some.end() ? 0 : problem_.cells({at + 1, some.end()}));
    }
    for (std::size_t cell = 0; cell < all.size(); ++cell) all[cell] += part[places[cell]];
  }

  /// Turns potentials into the proposal, and the model's logarithms into what the parents predict and the weight's.
  void finish_row(std::span<double> row, std::span<double> predicted, std::span<double> logs) const {
    const auto allowed =
        static_cast<double>(std::ranges::count_if(logs, [](double value) { return std::isfinite(value); }));
    for (std::size_t state = 0; state < row.size() && allowed > 0; ++state)
      row[state] = std::isfinite(logs[state]) ? row[state] : logs[state];

    const double loudest = std::ranges::max(row);
    for (std::size_t state = 0; state < row.size(); ++state)
      predicted[state] += row[state] - loudest < silent ? 2 * silent : 0;
    to_probabilities(row);
    if (allowed == 0) return void(std::ranges::copy(row, predicted.begin()));
    to_probabilities(predicted);
    // Where the signals have not moved the prediction, there is nothing to guard against.
    const bool is_plain =
        std::ranges::equal(row, logs, [](double p, double log) { return std::abs(p - std::exp(log)) <= 1e-12 * p; });
    for (std::size_t state = 0; state < row.size() && !is_plain; ++state) {
      if (std::isfinite(logs[state]))
        row[state] = std::max({row[state], least_share * predicted[state], epsilon_ / allowed});
    }
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (std::size_t state = 0; state < row.size(); ++state) {
      if (std::isfinite(logs[state])) logs[state] = is_plain ? 0 : logs[state] - std::log(row[state] /= total);
    }
  }

  const elimination::Problem& problem_;
  BeliefPropagation signals_;
  double epsilon_;
  std::vector<std::size_t> position_;
  std::vector<std::vector<std::size_t>> inputs_of_;
};

/// The trials are a small share of the job, and their samples are not used.
void adapt(Model& model, Guard& guard, const ProposalWriter& writer, const Run& run) {
  constexpr std::uint64_t most_trials = 3;
  const std::uint64_t full_length = std::min<std::uint64_t>(8192, 20'000'000 / model.fixed.size());
  const std::uint64_t attempts = std::min(std::min(run.samples, run.cycles) / 50, full_length);
  std::vector<std::vector<double>> learnt(model.fixed.size());
  for (std::uint64_t trial = 0; trial < most_trials && attempts >= batch_size; ++trial) {
    const std::vector<NodeId> changed =
        learn_from_trial(model, guard, attempts, runtime::derive_key(~run.seed, trial), learnt);
    if (changed.empty()) break;
    for (const NodeId node : changed) writer.write(static_cast<Variable>(node), learnt[node], model, guard);
  }
  // Where no signal has moved any prediction, the two proposals are one.
  if (std::ranges::any_of(guard.ratios, &std::optional<LogTerm>::has_value)) return;
  model.fixed[guard.chooser] = 0;
  std::erase(model.network.order, guard.chooser);
  model.guard.reset();
}

}  // namespace

std::optional<Model> make_neural_proposal(const Network& network, const Run& run, double epsilon) {
  const Task task(lower_to_factors(network, Reading::Probabilities), Goal::Marginals,
                  {run.targets.begin(), run.targets.end()});
  const Propagator state(task.graph);
  if (!state.consistent()) return std::nullopt;
  const elimination::Problem problem = elimination::reduce(task, state, {}, {}, elimination::Reduction::WholeDomains);
  const std::vector<Variable> order = task.graph.ancestral_order();
  const ProposalWriter writer(problem, order, std::max(epsilon, 1e-9));

  Model model{.fixed = std::vector<State>(order.size(), unobserved), .log_scale = problem.log_constant};
  model.network.nodes.resize(order.size());
  Guard& guard = model.guard.emplace(Guard{NodeId(order.size()), plain_share});
  model.network.nodes.push_back(
      {.domain = numbered_domain(2), .distribution = Table{{1 - plain_share, plain_share}, {{}}}});
  model.network.order.push_back(guard.chooser);
  model.fixed.push_back(unobserved);
  model.corrections.resize(model.fixed.size());
  guard.ratios.resize(model.fixed.size());
  std::map<State, DomainPtr> numbered;
  for (const Variable variable : order) {
    const State states = task.graph.sizes[variable];
    DomainPtr& domain = numbered[states];
    if (!domain) domain = numbered_domain(states);
    model.network.nodes[variable].domain = domain;
    if (problem.is_free(variable)) {
      model.network.order.emplace_back(variable);
      writer.write(variable, {}, model, guard);
    } else {
      model.fixed[variable] = problem.original(variable, 0);
    }
  }
  adapt(model, guard, writer, run);
  return model;
}

}  // namespace qbn::sampling
