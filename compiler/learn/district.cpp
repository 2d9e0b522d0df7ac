#include "compiler/learn/district.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "compiler/infer/elimination/elimination_order.h"
#include "compiler/learn/modular.h"
#include "runtime/interrupt.h"

namespace qbn::learn {
namespace {

using Term = Polynomial::Term;

/// A table of terms, with the last variable fastest.
struct Terms {
  elimination::Scope scope;
  std::vector<Term> cells;
};

class RankTest {
 public:
  RankTest(const Parameters& parameters, const FactorGraph& graph, const District& district)
      : parameters_(parameters), district_(district) {
    for (const Factor* factor : district.factors) {
      elimination::Scope& scope = shape_.inputs.emplace_back().scope;
      for (const Variable variable : factor->scope) {
        const auto [entry, is_new] = own_numbers_.try_emplace(variable, static_cast<Variable>(shape_.sizes.size()));
        if (is_new) shape_.sizes.push_back(graph.sizes[variable]);
        scope.push_back(entry->second);
      }
    }
    shape_.given_by.assign(shape_.sizes.size(), -1);
  }

  [[nodiscard]] elimination::EliminationOrder order(double bound) const {
    return elimination::find_order(shape_, std::vector(shape_.sizes.size(), Role::Summed), 0, bound);
  }

  void build(std::vector<Variable> order) {
    for (const std::size_t block : district_.blocks) add_block(parameters_.blocks()[block]);
    std::vector<Terms> tables;
    for (std::size_t i = 0; i < district_.factors.size(); ++i)
      tables.push_back({shape_.inputs[i].scope, cells_of(*district_.factors[i], shape_.inputs[i].scope)});
    for (Variable variable = 0; variable < std::ssize(shape_.sizes); ++variable) {
      std::vector<Term>& weights = weights_.emplace_back(shape_.sizes[variable]);
      for (Term& weight : weights) weight = polynomial_.input(1);
      if (weights.size() == 1) order.push_back(variable);
    }
    // The model's own evidence is divided out, so a common factor of all probabilities cannot be seen.
    const bool has_evidence = !std::ranges::all_of(district_.factors, &Factor::conditional);
    sum_ = has_evidence ? columns_.emplace_back(polynomial_.input(random())) : Polynomial::one;
    for (const Variable variable : order) eliminate(variable, tables);
    for (const Terms& table : tables) sum_ = polynomial_.times(sum_, table.cells[0]);
  }

  /// Adds rows in which only the variables that pass `is_shown` are seen: all there are, or the `most`.
  void add_rows(const std::function<bool(Variable)>& is_shown, double most = std::numeric_limits<double>::infinity()) {
    for (std::size_t row = 0; static_cast<double>(row) < most && space_.rank() < columns_.size(); ++row) {
      runtime::poll();
      if (!space_.add(random_row(is_shown))) return;
    }
  }

  [[nodiscard]] std::vector<Verdict> verdicts() {
    const std::vector<Residue> with_all_shown = random_row([](Variable) { return true; });
    std::vector<Verdict> all;
    std::size_t column = 0;
    for (const std::size_t block : district_.blocks) {
      bool is_unused = true;
      bool is_fixed = true;
      for (const std::size_t end = column + parameters_.blocks()[block].size - 1; column < end; ++column) {
        is_unused = is_unused && with_all_shown[column] == 0;
        is_fixed = is_fixed && space_.has_axis(column);
      }
      all.push_back(is_fixed ? Verdict::Determined : is_unused ? Verdict::Unused : Verdict::Undetermined);
    }
    return all;
  }

 private:
  Residue random() { return random_residue(0, draws_++); }

  std::vector<Residue> random_row(const std::function<bool(Variable)>& is_shown) {
    for (const auto& [variable, own] : own_numbers_) {
      for (const Term weight : weights_[own]) polynomial_.set(weight, is_shown(variable) ? random() : 1);
    }
    return polynomial_.gradient(sum_, columns_);
  }

  Term constant(double number) {
    return number == 0 ? Polynomial::zero : number == 1 ? Polynomial::one : polynomial_.input(residue_of(number));
  }

  /// Its last parameter is what the others leave.
  void add_block(Parameters::Block block) {
    Term left = Polynomial::one;
    for (std::int32_t i = block.first; i + 1 < block.first + block.size; ++i)
      left = polynomial_.minus(left, terms_[i] = columns_.emplace_back(polynomial_.input(random())));
    terms_[block.first + block.size - 1] = left;
  }

  std::vector<Term> cells_of(const Factor& factor, const elimination::Scope& scope) {
    const std::size_t states = scope.empty() ? 1 : shape_.sizes[scope.back()];
    std::vector<Term> cells(shape_.cells(scope), Polynomial::zero);
    for (std::size_t row = 0; row < cells.size() / states; ++row) {
      const std::span out = std::span(cells).subspan(row * states, states);
      if (!factor.function.empty()) {
        if (factor.function[row] != unobserved) out[factor.function[row]] = Polynomial::one;
        continue;
      }
      const bool is_learnt = !factor.learnt.empty() && factor.learnt[row] >= 0;
      for (std::size_t state = 0; state < states; ++state) {
        const Parameters::Cell cell = is_learnt ? parameters_.cell_of(row_at(parameters_, factor.learnt[row]), state)
                                                : Parameters::Cell{factor.weights[row * states + state]};
        out[state] = constant(cell.factor);
        for (const std::int32_t parameter : cell.parameters)
          out[state] = parameter < 0 ? out[state] : polynomial_.times(out[state], terms_.at(parameter));
      }
      if (factor.conditional) make_sum_exact(out);
    }
    return cells;
  }

  /// Doubles add up to 1 only nearly, and here the difference would count as information.
  void make_sum_exact(std::span<Term> row) {
    const auto first = std::ranges::find_if(row, [](Term term) { return term != Polynomial::zero; });
    if (first == row.end()) return;
    *first = Polynomial::one;
    for (auto other = first + 1; other != row.end(); ++other) *first = polynomial_.minus(*first, *other);
  }

  void eliminate(Variable variable, std::vector<Terms>& tables) {
    const auto bucket = std::ranges::partition(
        tables, [&](const Terms& table) { return std::ranges::find(table.scope, variable) == table.scope.end(); });
    Terms result;
    for (const Terms& table : bucket) {
      for (const Variable other : table.scope) {
        if (other != variable && std::ranges::count(result.scope, other) == 0) result.scope.push_back(other);
      }
    }
    const std::size_t states = shape_.sizes[variable];
    std::vector<Term> products;
    for (std::size_t cell = 0; cell < shape_.cells(result.scope); ++cell)
      products.insert(products.end(), weights_[variable].begin(), weights_[variable].end());
    for (const Terms& table : bucket) {
      const elimination::Problem::Input input{table.scope};
      std::vector<std::size_t> offsets{0};
      extend_offsets(offsets, shape_.sizes[variable], shape_.stride(input, variable));
      for (auto other = result.scope.rbegin(); other != result.scope.rend(); ++other)
        extend_offsets(offsets, shape_.sizes[*other], shape_.stride(input, *other));
      for (std::size_t i = 0; i < products.size(); ++i)
        products[i] = polynomial_.times(products[i], table.cells[offsets[i]]);
    }
    result.cells.resize(products.size() / states, Polynomial::zero);
    for (std::size_t i = 0; i < products.size(); ++i)
      result.cells[i / states] = polynomial_.plus(result.cells[i / states], products[i]);
    tables.erase(bucket.begin(), bucket.end());
    tables.push_back(std::move(result));
  }

  const Parameters& parameters_;
  const District& district_;
  std::map<Variable, Variable> own_numbers_;  ///< The district's variables count from 0.
  elimination::Problem shape_;                ///< Only the sizes and the scopes.
  Polynomial polynomial_;
  std::map<std::int32_t, Term> terms_;      ///< By parameter.
  std::vector<Term> columns_;               ///< The free parameters, and then any common factor.
  std::vector<std::vector<Term>> weights_;  ///< By variable and state.
  Term sum_ = Polynomial::one;
  RowSpace space_;
  std::uint64_t draws_ = 0;
};

}  // namespace

const Parameters::Row& row_at(const Parameters& parameters, std::int32_t place) {
  return *std::ranges::lower_bound(parameters.rows(), place, {}, [&](const Parameters::Row& row) {
    return parameters.node_of(row).learnt[row.position];
  });
}

std::vector<Verdict> test_rank(const Parameters& parameters, const FactorGraph& graph, const District& district,
                               std::span<const Visibility> visibility, double& budget) {
  constexpr double most_cells = 5e5;  // The polynomial takes about 100 bytes for each.
  constexpr double work_for_a_cell = 8;
  double columns = 1;
  for (const std::size_t block : district.blocks) columns += parameters.blocks()[block].size - 1;
  const double setting_up = std::pow(columns, 3) / 2 + std::pow(static_cast<double>(district.factors.size()), 2);
  if (setting_up >= budget) return {};
  RankTest test(parameters, graph, district);
  elimination::EliminationOrder order =
      test.order(std::min((budget - setting_up) / (work_for_a_cell * columns), most_cells));
  if (!std::isfinite(order.cells)) return {};
  budget -= setting_up + work_for_a_cell * columns * order.cells;
  test.build(std::move(order.variables));
  const std::vector<Variable> blanks =
      district.apart ? std::vector(district.apart->begin(), district.apart->end()) : std::vector{-1};
  for (const Variable blank : blanks) {
    test.add_rows([&](Variable variable) { return visibility[variable] == Visibility::Seen && variable != blank; });
    test.add_rows([&](Variable variable) { return visibility[variable] != Visibility::Hidden && variable != blank; },
                  district.rare_labels);
  }
  return test.verdicts();
}

}  // namespace qbn::learn
