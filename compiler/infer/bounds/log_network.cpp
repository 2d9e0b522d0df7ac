#include "compiler/infer/bounds/log_network.h"

#include <algorithm>
#include <numeric>

#include "compiler/infer/elimination/cost.h"

namespace qbn::bounds {
namespace {

/// The cells at the given offsets along each variable, the last one fastest.
template <class Offsets>
std::vector<double> gathered(const double* from, std::size_t variables, const Offsets& offsets_along) {
  std::vector<std::size_t> cells{0};
  std::vector<std::size_t> longer;
  for (std::size_t position = 0; position < variables; ++position) {
    const auto offsets = offsets_along(position);
    longer.resize(cells.size() * offsets.size());
    for (auto next = longer.begin(); const std::size_t start : cells) {
      for (const std::size_t offset : offsets) *next++ = start + offset;
    }
    std::swap(cells, longer);
  }
  std::vector<double> values(cells.size());
  std::ranges::transform(cells, values.begin(), [&](std::size_t cell) { return from[cell]; });
  return values;
}

using Offsets = boost::container::small_vector<std::size_t, 32>;

}  // namespace

/// One call of `shrink`. A table that has gone has an empty scope, and a variable that has gone has no states.
class LogNetwork::Shrinker {
 public:
  explicit Shrinker(LogNetwork& network) : net_(network), tables_of_(network.sizes.size()) {}

  /// With `is_new`, no table has been looked at before.
  void drop_states(bool is_new) {
    std::vector<Offsets> kept(net_.sizes.size());
    const std::vector<State> before = net_.sizes;
    for (Variable v = 0; v < net_.size(); ++v) {
      Logs& unary = net_.unary[v];
      if (std::ranges::count(unary, impossible) == 0) continue;
      for (std::size_t state = 0; state < unary.size(); ++state) {
        if (unary[state] == impossible) continue;
        unary[kept[v].size()] = unary[state];
        net_.axes[v].states[kept[v].size()] = net_.axes[v].states[state];
        kept[v].push_back(state);
      }
      if (kept[v].empty()) return void(net_.constant = impossible);
      net_.sizes[v] = static_cast<State>(kept[v].size());
      unary.resize(kept[v].size());
      net_.axes[v].states.resize(kept[v].size());
    }
    std::vector<LogTable> changed;
    for (std::size_t t = 0; t < net_.tables.size(); ++t) {
      LogTable& table = net_.tables[t];
      if (std::ranges::any_of(table.scope, [&](Variable v) { return !kept[v].empty(); })) {
        table.logs = gathered(table.logs.data(), table.scope.size(), [&](std::size_t position) {
          Offsets offsets = kept[table.scope[position]];
          for (State state = 0; std::ssize(offsets) < net_.sizes[table.scope[position]]; ++state)
            offsets.push_back(state);
          const std::size_t stride = stride_at(table.scope, position, before);
          for (std::size_t& offset : offsets) offset *= stride;
          return offsets;
        });
      } else if (!is_new) {
        for (const Variable v : table.scope) tables_of_[v].push_back(t);
        continue;
      }
      changed.push_back(std::exchange(table, {}));
    }
    std::ranges::stable_sort(changed, std::greater{}, [](const LogTable& table) { return table.scope.size(); });
    for (LogTable& table : changed) insert(std::move(table), false);
  }

  void eliminate(double most_cells) {
    for (bool more = true; std::exchange(more, false);) {
      for (Variable v = 0; v < net_.size(); ++v) more |= net_.sizes[v] > 0 && try_to_eliminate(v, most_cells);
    }
  }

  void renumber() {
    std::vector<Variable> numbers(net_.sizes.size());
    Variable next = 0;
    for (Variable v = 0; v < net_.size(); ++v) {
      if (net_.sizes[v] == 0) continue;
      numbers[v] = next++;
      if (numbers[v] == v) continue;
      std::swap(net_.axes[numbers[v]], net_.axes[v]);
      std::swap(net_.unary[numbers[v]], net_.unary[v]);
      net_.sizes[numbers[v]] = net_.sizes[v];
      net_.is_summed[numbers[v]] = net_.is_summed[v];
    }
    net_.axes.resize(next);
    net_.unary.resize(next);
    net_.sizes.resize(next);
    net_.is_summed.resize(next);
    std::erase_if(net_.tables, [](const LogTable& table) { return table.scope.empty(); });
    for (LogTable& table : net_.tables) {
      for (Variable& v : table.scope) v = numbers[v];
    }
    if (!records_.empty()) net_.trail = std::make_shared<const Trail>(Trail{std::move(records_), net_.trail});
    net_.link();
  }

 private:
  /// Moves the variable's share of the table to `unary`, if the table is that plus one over the others.
  bool separate(LogTable& table, std::size_t position) {
    const Variable v = table.scope[position];
    const std::size_t states = net_.sizes[v];
    const std::size_t stride = stride_at(table.scope, position, net_.sizes);
    const std::vector<double>& logs = table.logs;
    const std::size_t anchor = std::ranges::find_if(logs, [](double x) { return x != impossible; }) - logs.begin();
    if (anchor == logs.size()) return false;
    const std::size_t base = anchor / stride % states;
    Logs share(states);
    for (std::size_t state = 0; state < states; ++state)
      share[state] = logs[anchor + (state - base) * stride] - logs[anchor];
    constexpr double rounding = 1e-12;
    for (std::size_t start = 0; start < logs.size(); start += states * stride) {
      for (std::size_t state = 0; state < states; ++state) {
        for (std::size_t i = start; i < start + stride; ++i) {
          const double expected = logs[i + base * stride] + share[state];
          const double actual = logs[i + state * stride];
          if (expected != actual && !(std::abs(expected - actual) <= rounding)) return false;
        }
      }
    }
    std::size_t next = 0;
    for (std::size_t start = base * stride; start < logs.size(); start += states * stride) {
      for (std::size_t i = 0; i < stride; ++i) table.logs[next++] = logs[start + i];
    }
    table.logs.resize(next);
    table.scope.erase(table.scope.begin() + static_cast<std::ptrdiff_t>(position));
    for (std::size_t state = 0; state < states; ++state) net_.unary[v][state] += share[state];
    return true;
  }

  /// Adds the table to one that has all its variables, if there is one. With `absorbs`, smaller ones are added to it.
  void insert(LogTable table, bool absorbs) {
    for (std::size_t position = table.scope.size(); position-- > 0;) separate(table, position);
    // Only an impossible table can keep a variable that has one state, or be left with one variable.
    if (table.scope.empty() || std::ranges::all_of(table.logs, [](double x) { return x == impossible; }))
      return void(net_.constant += table.logs[0]);
    const Variable rarest = std::ranges::min(table.scope, {}, [&](Variable v) { return tables_of_[v].size(); });
    for (const std::size_t t : tables_of_[rarest]) {
      if (std::ranges::includes(net_.tables[t].scope, table.scope)) return add(net_.tables[t], table, net_.sizes);
    }
    constexpr std::size_t most_searched = 256;
    for (const Variable v : table.scope) {
      for (std::size_t i = 0; absorbs && i < tables_of_[v].size() && i < most_searched; ++i) {
        LogTable& other = net_.tables[tables_of_[v][i]];
        if (!other.scope.empty() && other.scope[0] == v && std::ranges::includes(table.scope, other.scope))
          add(table, std::exchange(other, {}), net_.sizes);
      }
      tables_of_[v].push_back(net_.tables.size());
    }
    net_.tables.push_back(std::move(table));
  }

  bool try_to_eliminate(Variable v, double most_cells) {
    auto& own = tables_of_[v];
    own.erase(std::ranges::remove_if(own, [&](std::size_t t) { return net_.tables[t].scope.empty(); }).begin(),
              own.end());
    if (most_cells == 0 && net_.sizes[v] > 1) return false;
    double apart = 0;
    for (const std::size_t t : own) apart += static_cast<double>(net_.tables[t].logs.size());
    LogTable bucket{{v}};
    for (const std::size_t t : own) {
      bucket.scope = joined(bucket.scope, net_.tables[t].scope);
      if (cells_of(bucket.scope, net_.sizes) > std::max(most_cells, apart)) return false;
    }
    // A maximum may not be taken before a sum.
    if (net_.is_summed[v] == 0 && std::ranges::any_of(bucket.scope, [&](Variable u) { return net_.is_summed[u]; }))
      return false;

    const std::size_t position = std::ranges::find(bucket.scope, v) - bucket.scope.begin();
    bucket.logs.resize(static_cast<std::size_t>(cells_of(bucket.scope, net_.sizes)));
    add_along(bucket.logs, stride_at(bucket.scope, position, net_.sizes), net_.unary[v]);
    for (const std::size_t t : own) add(bucket, std::exchange(net_.tables[t], {}), net_.sizes);
    move_to_front(bucket, position);
    LogTable message;
    eliminate_first(bucket, net_.is_summed[v], net_.sizes, message);
    if (net_.is_summed[v] == 0 || net_.sizes[v] == 1) {
      Trail::Record& record = records_.emplace_back(Trail::Record{.is_summed = net_.is_summed[v] != 0});
      for (const Variable u : bucket.scope) record.axes.push_back(net_.axes[u]);
      if (net_.sizes[v] > 1) record.logs = std::move(bucket.logs);
    }
    net_.sizes[v] = 0;
    insert(std::move(message), true);
    return true;
  }

  void move_to_front(LogTable& table, std::size_t position) const {
    if (position == 0) return;
    const std::size_t states = net_.sizes[table.scope[position]];
    const std::size_t stride = stride_at(table.scope, position, net_.sizes);
    std::vector<double> moved(table.logs.size());
    double* next = moved.data();
    for (std::size_t state = 0; state < states; ++state) {
      for (std::size_t start = state * stride; start < moved.size(); start += states * stride)
        next = std::copy_n(&table.logs[start], stride, next);
    }
    table.logs = std::move(moved);
    const auto at = table.scope.begin() + static_cast<std::ptrdiff_t>(position);
    std::rotate(table.scope.begin(), at, at + 1);
  }

  LogNetwork& net_;
  std::vector<boost::container::small_vector<std::uint32_t, 8>> tables_of_;
  std::vector<Trail::Record> records_;
};

LogNetwork::LogNetwork(const elimination::Problem& problem, std::span<const Role> roles,
                       std::span<const Variable> order)
    : constant(problem.log_constant) {
  std::vector<Variable> numbers(problem.sizes.size());
  for (const Variable variable : order) {
    numbers[variable] = size();
    Axis& axis = axes.emplace_back(Axis{variable});
    axis.states.resize(sizes.emplace_back(problem.sizes[variable]));
    std::iota(axis.states.begin(), axis.states.end(), 0);
    is_summed.push_back(roles[variable] == Role::Maximised ? 0 : 1);
    unary.emplace_back(sizes.back());
  }
  for (const elimination::Problem::Input& input : problem.inputs) {
    LogTable& table = tables.emplace_back();
    for (const Variable variable : input.scope) table.scope.push_back(numbers[variable]);
    std::ranges::sort(table.scope);
    table.logs = gathered(&problem.values[input.first], table.scope.size(), [&](std::size_t position) {
      Offsets offsets(sizes[table.scope[position]]);
      const std::size_t stride = problem.stride(input, order[table.scope[position]]);
      for (std::size_t state = 0; state < offsets.size(); ++state) offsets[state] = state * stride;
      return offsets;
    });
    // Neighbouring cells often repeat.
    for (double last = 1, its_log = 0; double& value : table.logs)
      value = value == last ? its_log : its_log = std::log(last = value);
  }
  Shrinker shrinker(*this);
  shrinker.drop_states(true);
  shrinker.renumber();
}

void LogNetwork::link() {
  first_link_.assign(sizes.size() + 2, 0);
  for (const LogTable& table : tables) {
    for (const Variable v : table.scope) ++first_link_[v + 2];
  }
  std::partial_sum(first_link_.begin(), first_link_.end(), first_link_.begin());
  links_.resize(first_link_.back());
  for (std::uint32_t t = 0; t < tables.size(); ++t) {
    auto stride = static_cast<std::uint32_t>(tables[t].logs.size());
    for (std::uint32_t position = 0; const Variable v : tables[t].scope)
      links_[first_link_[v + 1]++] = {t, position++, stride /= sizes[v]};
  }
}

double LogNetwork::cells() const {
  constexpr std::size_t overhead = 16;
  std::size_t total = overhead * (sizes.size() + links_.size());
  for (const LogTable& table : tables) total += table.logs.size();
  return static_cast<double>(total);
}

double LogNetwork::log_weight(std::span<const State> states) const {
  double total = constant;
  for (Variable v = 0; v < size(); ++v) total += unary[v][states[v]];
  for (const LogTable& table : tables) total += table.logs[cell_at(table.scope, states, sizes)];
  return total;
}

void LogNetwork::keep_only(Variable v, State state) {
  const double kept = unary[v][state];
  std::ranges::fill(unary[v], impossible);
  unary[v][state] = kept;
}

void LogNetwork::decide(Variable variable, State state, bool holds) {
  const std::size_t v = std::ranges::find(axes, variable, &Axis::variable) - axes.begin();
  for (State own = 0; own < sizes[v]; ++own) {
    if ((axes[v].states[own] == state) != holds) unary[v][own] = impossible;
  }
}

void LogNetwork::shrink(double most_cells) {
  Shrinker shrinker(*this);
  shrinker.drop_states(false);
  if (constant == impossible) return;
  shrinker.eliminate(most_cells);
  shrinker.renumber();
}

std::vector<Variable> order_for_bounds(const elimination::Problem& problem, double seconds) {
  const std::vector<Role> alike(problem.sizes.size(), Role::Summed);
  // Wider cliques take long to order, and will be split in any case.
  elimination::EliminationOrder order = seconds > 0
                                            ? elimination::find_order(problem, alike, 1, elimination::hopeless_cells,
                                                                      {}, seconds / elimination::cell_alone)
                                            : elimination::rough_order(problem, alike);
  return std::isfinite(order.cells) ? std::move(order.variables) : elimination::sweep_order(problem);
}

}  // namespace qbn::bounds
