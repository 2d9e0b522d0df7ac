#include "compiler/infer/elimination/contraction_tree.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "compiler/infer/elimination/cost.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::elimination {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// Seconds, as in cost.h. A cell is written once and read again, from the cache or from further off.
constexpr double a_product = 0.2e-9;
constexpr double a_near_cell = 0.6e-9;
constexpr double a_far_cell = 1.4e-9;
constexpr double near_cells = 0x1p17;
constexpr double a_fresh_byte = 1e-9;  // With its page fault, and a little more, since others may want the memory.
constexpr double a_rotation = 15e-9;
constexpr double a_word = 5e-9;

double cost_of(double terms, double cells) { return terms + a_far_cell / a_product * cells; }

}  // namespace

double ContractionTree::sweep_seconds() const {
  return static_cast<double>(inner_.size()) * (a_rotation + a_word * static_cast<double>(words_));
}

ContractionTree::ContractionTree(const Task& task, const Problem& problem, const EliminationOrder& order)
    : task_(&task), problem_(&problem), schedule_(std::make_shared<Schedule>(make_schedule(task, problem, order))) {
  const Schedule& schedule = *schedule_;
  const std::span steps = std::span(schedule.contractions).first(schedule.forward_count);
  std::vector<double> all_terms;
  for (const auto& step : steps) all_terms.push_back(terms_of(problem, schedule, step));
  // Only so many can be moved, since the sets of bits grow with the square of that.
  constexpr std::ptrdiff_t most_moved = 4000;
  std::ranges::sort(all_terms, std::greater{});
  const double slight = std::max({64.0, std::min(1e-7 * std::reduce(all_terms.begin(), all_terms.end()), 4096.0),
                                  std::ssize(all_terms) > most_moved ? all_terms[most_moved] : 0});
  std::vector<std::int32_t> node_of(schedule.tables.size(), -1);
  for (const auto& step : steps) {
    const double terms = terms_of(problem, schedule, step);
    const bool sums_joint = !step.eliminated.empty() && task.roles[step.eliminated[0]] == Role::Kept;
    if (terms <= slight || sums_joint) {
      slight_terms_ += terms;
      slight_cells_ += static_cast<double>(schedule.tables[step.out].cells);
      continue;
    }
    const auto operand = [&](TableId table) { return node_of[table] >= 0 ? node_of[table] : add_node({table}); };
    node_of[step.out] = inner_.emplace_back(add_node({step.out, {operand(step.a), operand(step.b)}}));
  }
  number_bits(schedule);
  measure();
}

double ContractionTree::cost() const {
  double total = slight_terms_;
  for (const std::int32_t node : inner_) total += cost_of(nodes_[node].terms, nodes_[node].cells);
  return total;
}

void ContractionTree::anneal(double hottest, double sweeps, std::uint64_t key) {
  constexpr int stages = 24;
  constexpr double coldest = 0.02;
  std::array<double, 256> tolerated{};
  for (int stage = 0; stage < stages; ++stage) {
    runtime::poll();
    const double temperature = hottest + (coldest - hottest) * stage / (stages - 1);
    for (std::size_t i = 0; i < tolerated.size(); ++i)
      tolerated.at(i) = std::pow((static_cast<double>(i) + 0.5) / tolerated.size(), -temperature);
    for (int sweep = 0; sweep < sweeps / stages; ++sweep) {
      for (const std::int32_t node : inner_) {
        const std::uint64_t random = runtime::mix(++key);
        rotate(node, random >> 8U & 1U, random >> 9U & 1U, tolerated.at(random & 255U));
      }
    }
  }
}

bool ContractionTree::cut() {
  std::vector<double> within(variables_.size());
  for (const std::int32_t node : inner_) {
    const auto [x, y] = nodes_[node].children;
    for (std::size_t w = 0; w < words_; ++w) {
      for (std::uint64_t bits = set(x)[w] | set(y)[w]; bits != 0; bits &= bits - 1) {
        const std::size_t bit = std::countr_zero(bits);
        within[64 * w + bit] +=
            (set(node)[w] >> bit & 1U) != 0 ? cost_of(nodes_[node].terms, nodes_[node].cells) : nodes_[node].terms;
      }
    }
  }
  const Role cuttable = task_->goal == Goal::Best ? Role::Maximised : Role::Summed;
  const double total = cost();
  std::optional<std::size_t> best;
  double least = infinity;
  for (std::size_t bit = 0; bit < within.size(); ++bit) {
    if (within[bit] == 0 || task_->roles[variables_[bit]] != cuttable) continue;
    const double size = problem_->sizes[variables_[bit]];
    const double growth = std::log(size - (size - 1) * within[bit] / total) / std::log(size);
    if (growth < least) std::tie(least, best) = std::pair(growth, bit);
  }
  if (!best) return false;
  for (std::size_t node = 0; node < nodes_.size(); ++node)
    sets_[node * words_ + *best / 64] &= ~(std::uint64_t{1} << *best % 64);
  cases_ *= problem_->sizes[cutset_.emplace_back(variables_[*best])];
  measure();
  return true;
}

Conditioning ContractionTree::conditioning(double planning) const {
  double seconds = 0;
  double cells = slight_cells_;
  double largest = 0;
  for (const std::int32_t index : inner_) {
    const Node& node = nodes_[index];
    seconds += a_product * node.terms + (node.cells > near_cells ? a_far_cell : a_near_cell) * node.cells;
    cells += node.cells;
    largest = std::max(largest, node.cells);
  }
  const Goal goal = task_->goal;
  const double passes = goal == Goal::Marginals || goal == Goal::Counts ? 3 : 1;
  const double kept = goal == Goal::Evidence || goal == Goal::Joint ? largest : cells;
  const double bytes = sizeof(double) * (kept + 3 * largest + static_cast<double>(problem_->values.size()));
  return {cutset_, cases_ * (planning + passes * (seconds + cell_alone * slight_terms_)) + a_fresh_byte * bytes, bytes};
}

void ContractionTree::write_merges(EliminationOrder& order) const {
  const Schedule& schedule = *schedule_;
  using Operand = EliminationOrder::Operand;
  std::vector<std::array<TableId, 2>> operands(schedule.tables.size());
  for (const auto& step : schedule.contractions) operands[step.out] = {step.a, step.b};
  for (const std::int32_t node : inner_)
    operands[nodes_[node].table] = {nodes_[nodes_[node].children[0]].table, nodes_[nodes_[node].children[1]].table};
  std::vector<TableId> parents_first;
  for (std::vector<TableId> stack{schedule.evidence}; !stack.empty();) {
    const TableId table = stack.back();
    stack.pop_back();
    if (schedule.tables[table].kind != Schedule::Table::Kind::Result) continue;
    parents_first.push_back(table);
    stack.insert(stack.end(), operands[table].begin(), operands[table].end());
  }
  std::vector<Operand> named(schedule.tables.size());
  for (std::size_t table = 0; table < named.size(); ++table) {
    if (schedule.tables[table].kind == Schedule::Table::Kind::Input)
      named[table] = {Operand::Kind::Input,
                      static_cast<std::uint32_t>(problem_->inputs[schedule.tables[table].source].name)};
  }
  order.merges.clear();
  for (auto table = parents_first.rbegin(); table != parents_first.rend(); ++table) {
    named[*table] = {Operand::Kind::Merge, static_cast<std::uint32_t>(order.merges.size())};
    order.merges.push_back({named[operands[*table][0]], named[operands[*table][1]]});
  }
}

std::int32_t ContractionTree::add_node(Node node) {
  nodes_.push_back(node);
  return static_cast<std::int32_t>(nodes_.size() - 1);
}

void ContractionTree::number_bits(const Schedule& schedule) {
  std::map<std::pair<State, Variable>, std::size_t> bits;
  for (const Node& node : nodes_) {
    for (const Variable v : schedule.tables[node.table].scope) bits[{problem_->sizes[v], v}] = 0;
  }
  for (auto& [key, bit] : bits) {
    if (variables_.size() % 64 == 0 || key.first != problem_->sizes[variables_.back()]) {
      variables_.resize(64 * words_++);
      for (int count = 0; count <= 64; ++count) powers_.push_back(std::pow(key.first, count));
    }
    bit = variables_.size();
    variables_.push_back(key.second);
  }
  sets_.resize(nodes_.size() * words_);
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    for (const Variable v : schedule.tables[nodes_[node].table].scope) {
      const std::size_t bit = bits[{problem_->sizes[v], v}];
      sets_[node * words_ + bit / 64] |= std::uint64_t{1} << bit % 64;
    }
  }
}

void ContractionTree::measure() {
  for (const std::int32_t index : inner_) {
    Node& node = nodes_[index];
    node.cells = node.terms = 1;
    for (std::size_t w = 0; w < words_; ++w) {
      node.cells *= power(w, set(index)[w]);
      node.terms *= power(w, set(node.children[0])[w] | set(node.children[1])[w]);
    }
  }
}

void ContractionTree::rotate(std::int32_t top, std::size_t side, std::size_t stays, double tolerated) {
  Node& upper = nodes_[top];
  if (nodes_[upper.children.at(side)].children[0] < 0) side = 1 - side;
  const std::int32_t middle = upper.children.at(side);
  Node& lower = nodes_[middle];
  if (lower.children[0] < 0) return;
  const std::uint64_t* x = set(lower.children.at(stays));
  const std::uint64_t* y = set(lower.children.at(1 - stays));
  const std::uint64_t* z = set(upper.children.at(1 - side));
  const std::uint64_t* out = set(top);
  double cells = 1;
  double lower_terms = 1;
  double upper_terms = 1;
  for (std::size_t w = 0; w < words_; ++w) {
    if ((x[w] | y[w] | z[w]) == 0) continue;
    const std::uint64_t kept = (x[w] | z[w]) & (y[w] | out[w]);
    cells *= power(w, kept);
    lower_terms *= power(w, x[w] | z[w]);
    upper_terms *= power(w, kept | y[w]);
  }
  if (cost_of(lower_terms + upper_terms, cells) > tolerated * cost_of(lower.terms + upper.terms, lower.cells)) return;
  for (std::size_t w = 0; w < words_; ++w) sets_[middle * words_ + w] = (x[w] | z[w]) & (y[w] | out[w]);
  std::swap(lower.children.at(1 - stays), upper.children.at(1 - side));
  std::tie(lower.cells, lower.terms, upper.terms) = std::tuple(cells, lower_terms, upper_terms);
}

}  // namespace qbn::elimination
