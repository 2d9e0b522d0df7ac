#include "compiler/infer/circuit/by_search.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>

#include "compiler/infer/circuit/components.h"

namespace qbn::circuit {
namespace {

class Search {
 public:
  Search(const FactorGraph& graph, const Roles& roles, const std::vector<std::uint32_t>& depths, Meter& meter)
      : graph_(graph),
        roles_(roles),
        depths_(depths),
        meter_(meter),
        state_(graph),
        splitter_(graph, state_, roles.weighted),
        circuit_(graph, roles) {}

  Circuit run() {
    if (state_.consistent() && probe()) circuit_.root = conjoin(splitter_.whole(), 0, {});
    return std::move(circuit_);
  }

 private:
  void check_budget(double share_done) {
    const auto work = static_cast<double>(state_.work + splitter_.work);
    meter_.add(work - std::exchange(metered_, work), circuit_.bytes(), share_done);
  }

  /// Drops each state that propagation alone refutes. Going upwards, one pass carries what the
  /// evidence rules out to the roots, so that search from there meets few dead ends.
  bool probe() {
    std::vector<bool> is_output(graph_.sizes.size());
    for (const Logic& logic : graph_.logic) {
      if (logic.output) is_output[logic.output->variable] = true;
    }
    std::vector<Variable> order;
    for (Variable variable = static_cast<Variable>(graph_.declared); variable-- > 0;) {
      if (!is_output[variable]) order.push_back(variable);
    }
    std::ranges::stable_sort(order, std::greater{}, [&](Variable variable) { return depths_[variable]; });
    const std::uint64_t most_work = 1'000'000 + 300 * graph_.sizes.size();
    for (const Variable variable : order) {
      for (State value = state_.first(variable);
           value != unobserved && state_.size(variable) > 1 && state_.work < most_work;
           value = state_.first(variable, value + 1)) {
        check_budget(0);
        const Propagator::Mark mark = state_.mark();
        const bool possible = state_.fix(variable, value) && state_.propagate();
        state_.undo(mark);
        if (!possible && !(state_.exclude(variable, value) && state_.propagate())) return false;
      }
    }
    state_.commit();
    return true;
  }

  /// Closes the gate whose children are on the stack from `first` on.
  GateId close(Circuit::Kind kind, std::size_t first) {
    const GateId gate = circuit_.add(kind, std::span(stack_).subspan(first));
    stack_.resize(first);
    return gate;
  }

  void add_weight_if_settled(std::uint32_t index) {
    const Factor& factor = graph_.factors[index];
    std::uint64_t cell = 0;
    for (const Variable variable : factor.scope) {
      if (state_.size(variable) > 1) return;
      cell = cell * graph_.sizes[variable] + state_.first(variable);
    }
    const auto [entry, is_new] = weights_.try_emplace(cell * graph_.factors.size() + index);
    if (is_new) entry->second = circuit_.add_weight(graph_, index, cell);
    stack_.push_back(entry->second);
  }

  /// What a decision has settled in `parent`, and each component that is left of it.
  GateId conjoin(Component parent, std::size_t depth, Share share) {
    const std::array before{splitter_.components.size(), splitter_.variables.size(), splitter_.factors.size()};
    const std::size_t first = stack_.size();
    splitter_.split(parent);
    // A small component is quick to fail, and spares compiling the large ones.
    std::ranges::sort(std::span(splitter_.components).subspan(before[0]), {}, [](const Component& each) {
      return std::pair(each.end_variable - each.first_variable, each.first_variable);
    });
    bool possible = true;
    const auto left = static_cast<double>(splitter_.variables.size() - before[1]);
    double done = 0;
    for (std::size_t i = before[0], end = splitter_.components.size(); i < end && possible; ++i) {
      const Component component = splitter_.components[i];
      const double size = component.end_variable - component.first_variable;
      const GateId gate = solve(component, depth, share.part(std::exchange(done, done + size), size, left));
      possible = stack_.emplace_back(gate) != Circuit::never;
    }
    for (std::uint32_t i = parent.first_variable; i < parent.end_variable && possible && !circuit_.literals.empty();
         ++i) {
      const Variable variable = splitter_.variables[i];
      if (roles_.shown[variable] && state_.size(variable) == 1)
        stack_.push_back(circuit_.literal(variable, state_.first(variable)));
    }
    for (std::uint32_t i = parent.first_factor; i < parent.end_factor && possible; ++i)
      add_weight_if_settled(splitter_.factors[i]);
    splitter_.components.resize(before[0]);
    splitter_.variables.resize(before[1]);
    splitter_.factors.resize(before[2]);
    return close(Circuit::And, first);
  }

  GateId solve(Component component, std::size_t depth, Share share) {
    if (const std::optional<GateId> known = cache_.find(component.signature)) return *known;
    check_budget(share.start);
    if (depth == deepest_search) throw Stopped{};
    const auto members = std::span(splitter_.variables)
                             .subspan(component.first_variable, component.end_variable - component.first_variable);
    const Variable variable = std::ranges::min(
        members, {}, [&](Variable v) { return std::tuple(!roles_.outer[v], depths_[v], state_.size(v), v); });
    const bool is_outer = roles_.outer[variable];
    const bool one_is_enough =
        !is_outer && !roles_.weighted && std::ranges::none_of(members, [&](Variable v) { return roles_.shown[v]; });
    const std::size_t first = stack_.size();
    const double options = state_.size(variable);
    for (State value = state_.first(variable); value != unobserved; value = state_.first(variable, value + 1)) {
      const Propagator::Mark mark = state_.mark();
      const Share own = share.part(static_cast<double>(stack_.size() - first), 1, options);
      const GateId gate =
          state_.fix(variable, value) && state_.propagate() ? conjoin(component, depth + 1, own) : Circuit::never;
      state_.undo(mark);
      if (stack_.emplace_back(gate) != Circuit::never && one_is_enough) break;
    }
    const GateId gate = close(is_outer ? Circuit::Or : Circuit::InnerOr, first);
    cache_.add(component.signature, gate);
    return gate;
  }

  const FactorGraph& graph_;
  const Roles& roles_;
  const std::vector<std::uint32_t>& depths_;
  Meter& meter_;
  Propagator state_;
  Splitter splitter_;
  Circuit circuit_;
  ComponentCache cache_;
  std::unordered_map<std::uint64_t, GateId> weights_;
  std::vector<GateId> stack_;
  double metered_ = 0;
};

}  // namespace

Circuit compile_by_search(const FactorGraph& graph, const Roles& roles, const std::vector<std::uint32_t>& depths,
                          Meter& meter) {
  return Search(graph, roles, depths, meter).run();
}

}  // namespace qbn::circuit
