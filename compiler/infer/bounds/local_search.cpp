#include "compiler/infer/bounds/local_search.h"

#include <algorithm>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::bounds {
namespace {

constexpr std::size_t noise_size = 4096;
// Seconds for one state of a neighbour.
constexpr double a_step = 1.2e-9;

double finite_range(std::span<const double> logs) {
  double least = 0;
  for (const double value : logs) least = value == impossible ? least : std::min(least, value);
  return std::max(std::ranges::max(logs), 0.0) - least;
}

}  // namespace

LocalSearch::LocalSearch(LogNetwork network, std::vector<State> start)
    : net_(std::move(network)),
      tables_(net_.tables),
      first_state_{0},
      first_neighbour_{0},
      best_(std::move(start)),
      rival_(best_) {
  // No one variable can gain enough to pay for something impossible.
  double penalty = 1;
  for (Variable v = 0; v < net_.size(); ++v) {
    double range = 1 + finite_range(net_.unary[v]);
    for (const auto [table, position, stride] : net_.links(v)) {
      const Scope& scope = tables_[table].scope;
      range += finite_range(tables_[table].logs);
      for (std::size_t other = 0; other < scope.size(); ++other) {
        if (other == position) continue;
        neighbours_.push_back({tables_[table].logs.data(), table, stride, scope[other],
                               static_cast<std::uint32_t>(stride_at(scope, other, net_.sizes))});
      }
    }
    penalty = std::max(penalty, range);
    unary_.insert(unary_.end(), net_.unary[v].begin(), net_.unary[v].end());
    first_state_.push_back(unary_.size());
    first_neighbour_.push_back(neighbours_.size());
  }
  std::ranges::replace(unary_, impossible, -penalty);
  for (LogTable& table : tables_) std::ranges::replace(table.logs, impossible, -penalty);
  noise_.resize(noise_size + std::ranges::max(net_.sizes));
  for (double& value : noise_) value = -std::log(-std::log(std::max(uniform(), 1e-300)));
}

double LocalSearch::uniform() { return runtime::uniform_at(0, ++random_); }

void LocalSearch::start_from(const std::vector<State>& states) {
  states_ = states;
  cells_.clear();
  for (const LogTable& table : tables_) cells_.push_back(cell_at(table.scope, states_, net_.sizes));
  fields_ = unary_;
  for (Variable v = 0; v < net_.size(); ++v) {
    for (const auto [table, position, stride] : net_.links(v)) {
      const double* row = &tables_[table].logs[cells_[table] - states_[v] * stride];
      for (State state = 0; state < net_.sizes[v]; ++state) fields_[first_state_[v] + state] += row[state * stride];
      work_ += 10 + net_.sizes[v];
    }
  }
}

void LocalSearch::move(Variable v, State to) {
  const std::ptrdiff_t step = to - std::exchange(states_[v], to);
  const Neighbour* end = neighbours_.data() + first_neighbour_[v + 1];
  std::size_t work = 10;
  for (const Neighbour* link = neighbours_.data() + first_neighbour_[v]; link != end; ++link) {
    const std::ptrdiff_t change = step * link->own_stride;
    const double* before =
        link->logs + cells_[link->table] - static_cast<std::size_t>(states_[link->other]) * link->stride;
    double* field = &fields_[first_state_[link->other]];
    const State states = net_.sizes[link->other];
    for (State state = 0; state < states; ++state, before += link->stride) field[state] += before[change] - *before;
    if (link + 1 == end || link[1].table != link->table) cells_[link->table] += change;
    work += 2 + states;
  }
  work_ += static_cast<double>(work);
}

bool LocalSearch::sweep(double temperature) {
  bool has_moved = false;
  for (Variable v = 0; v < net_.size(); ++v) {
    const double* field = &fields_[first_state_[v]];
    const double* noise = &noise_[runtime::mix(++random_) % noise_size];
    State best = states_[v];
    // The margin keeps rounding from looking like a gain.
    double top = field[best] + temperature * noise[best] + 1e-10;
    for (State state = 0; state < net_.sizes[v]; ++state) {
      const double value = field[state] + temperature * noise[state];
      best = value > top ? state : best;
      top = std::max(top, value);
    }
    if (best == states_[v]) continue;
    move(v, best);
    has_moved = true;
  }
  work_ += static_cast<double>(fields_.size() + 4 * states_.size());
  return has_moved;
}

double LocalSearch::transcribe(std::vector<State>& states) {
  std::vector<std::uint8_t> is_seen(states.size());
  std::vector<std::uint8_t> is_counted(tables_.size());
  std::vector<Variable> group;
  double all_gains = 0;
  const auto reach = [&](Variable v) {
    if (states[v] != states_[v] && std::exchange(is_seen[v], 1) == 0) group.push_back(v);
  };
  for (Variable first = 0; first < net_.size(); ++first, group.clear()) {
    reach(first);
    double gain = 0;
    for (std::size_t next = 0; next < group.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      const Variable v = group[next];
      gain += unary_[first_state_[v] + states_[v]] - unary_[first_state_[v] + states[v]];
      for (const auto [t, position, stride] : net_.links(v)) {
        if (std::exchange(is_counted[t], 1) != 0) continue;
        const LogTable& table = tables_[t];
        gain += table.logs[cells_[t]] - table.logs[cell_at(table.scope, states, net_.sizes)];
        std::ranges::for_each(table.scope, reach);
        work_ += 15;
      }
    }
    if (gain < 0) continue;
    all_gains += gain;
    for (const Variable v : group) states[v] = states_[v];
  }
  return all_gains;
}

double LocalSearch::cost_of_a_move() {
  const auto some = static_cast<Variable>(uniform() * net_.size());
  const std::span field = std::span(fields_).subspan(first_state_[some], net_.sizes[some]);
  double cost = -impossible;
  for (const double value : field) {
    if (const double gap = std::abs(field[states_[some]] - value); gap > 1e-9) cost = std::min(cost, gap);
  }
  return std::isfinite(cost) ? cost : 1;
}

double LocalSearch::cycle(double longest) {
  runtime::poll();
  work_ = 0;
  constexpr int patience = 200;
  constexpr double on_best = 0.2;
  const bool restarts = stalls_ > patience;
  std::vector<State>& parent = !restarts && uniform() < on_best ? best_ : rival_;
  start_from(parent);

  // Weights may be of very different sizes, so it cools from what one variable would pay for a move to what another
  // would.
  const auto [lesser, greater] = std::minmax({cost_of_a_move(), cost_of_a_move()});
  const auto between = [&](double least, double most) { return least * std::pow(most / least, uniform()); };
  const double hottest = greater * between(0.05, 0.7);
  const double coldest = std::min(hottest / 5, lesser / 10);
  for (Variable v = 0; v < net_.size() && restarts; ++v) move(v, static_cast<State>(uniform() * net_.sizes[v]));
  const double sweeps = std::min(between(6, 100), longest / (8 * a_step * static_cast<double>(fields_.size())));
  for (int done = 0; done < sweeps && a_step * work_ < longest; ++done)
    sweep(hottest * std::pow(coldest / hottest, done / sweeps));
  for (int left = 100; left > 0 && sweep(0); --left) runtime::poll();

  if (restarts) rival_ = states_;
  const bool gains = transcribe(parent) > 1e-9 || restarts;
  if (&parent == &best_) return a_step * work_;
  stalls_ = gains ? 0 : stalls_ + 1;
  if (gains) start_from(rival_);
  if (gains) transcribe(best_);
  return a_step * work_;
}

}  // namespace qbn::bounds
