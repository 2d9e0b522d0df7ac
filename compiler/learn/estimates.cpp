// The part of Parameters that gives them values: the centre, the prior, and the M step.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "compiler/ir/probabilities.h"
#include "compiler/ir/rows.h"
#include "compiler/learn/parameters.h"

namespace qbn::learn {
namespace {

/// The row of `known` for the same case as row `position` of `node`. Only `node` may have been spread out.
std::size_t same_row(const Network& slice, const Node& node, std::size_t position, const Node& known,
                     std::span<State> scratch) {
  const auto* table = std::get_if<Table>(&node.distribution);
  if (table == nullptr || !table->layers.empty()) return position;
  const std::vector<State> states = combination_at(slice, node.parents, position);
  for (std::size_t i = 0; i < states.size(); ++i) scratch[node.parents[i]] = states[i];
  return find_row(slice, known.parents, std::get<Table>(known.distribution).layers, scratch);
}

/// Copies a row. Cells with no number share what the others leave, and are not `given`.
void read_row(const Node& known, std::size_t row, Numbers& numbers, std::vector<bool>& given) {
  numbers.assign(row_of(known, row).begin(), row_of(known, row).end());
  given.assign(numbers.size(), !is_quasi_row(known, row));
  const OpenRow* open = open_row(known, row);
  if (open == nullptr) return;
  for (const OpenCell& cell : open->cells) {
    numbers[cell.state] = 0;
    given[cell.state] = false;
  }
  const double left = 1 - std::accumulate(numbers.begin(), numbers.end(), 0.0);
  for (const OpenCell& cell : open->cells) numbers[cell.state] = left / static_cast<double>(open->cells.size());
}

double sum_of(std::span<const double> numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

}  // namespace

void Parameters::find_centre(const Network* known) {
  centre_.assign(size_, 0);
  is_written_.assign(size_, false);
  std::vector<State> scratch(slice_of(network, 1).nodes.size());
  Numbers numbers;
  std::vector<bool> given;
  for (const Row& row : known != nullptr ? rows_ : std::span<const Row>()) {
    const Form& form = form_of(row);
    const Node& theirs = slice_of(*known, form.slice).nodes[form.node];
    read_row(theirs, same_row(slice_of(network, form.slice), node_of(row), row.position, theirs, scratch), numbers,
             given);
    for (const OpenCell& cell : form.open) {
      for (const std::int32_t parameter : cell_of(row, cell.state).parameters) {
        if (parameter < 0) continue;
        centre_[parameter] += numbers[cell.state];
        if (given[cell.state]) is_written_[parameter] = true;
      }
    }
  }
  for (const Block& block : blocks_) {
    const auto written = is_written_.begin() + block.first;
    const double total = std::count(written, written + block.size, true) > 0 ? sum_of(block.of(centre_)) : 0;
    // Dividing by a total that is 1 but for rounding would change the last digit of what was written.
    if (std::abs(total - 1) < 1e-14) continue;
    for (double& number : block.of(centre_)) number = total > 0 ? number / total : 1.0 / block.size;
  }
}

Numbers Parameters::start() const {
  constexpr double small = 1e-3;
  Numbers numbers = centre_;
  std::ranges::replace(numbers, 0.0, small);
  return normalised(std::move(numbers));
}

Numbers Parameters::tally(std::span<const double> counts, double prior) const {
  Numbers numbers(size_);
  for (const Block& block : blocks_) {
    for (std::int32_t i = block.first; i < block.first + block.size; ++i)
      numbers[i] = prior * (block.size * centre_[i]);
  }
  auto count = counts.begin();
  for (const Row& row : rows_) {
    for (const Cell& cell : form_of(row).cells) {
      if (cell.parameters[0] >= 0) numbers[cell.parameters[0]] += *count;
      if (cell.parameters[1] >= 0) numbers[cell.parameters[1] + row.first_own] += *count;
      ++count;
    }
  }
  return numbers;
}

double Parameters::log_prior(const Numbers& numbers, double prior) const {
  double sum = 0;
  for (const Block& block : blocks_) {
    for (std::int32_t i = block.first; i < block.first + block.size; ++i)
      sum += prior * centre_[i] > 0 && numbers[i] > 0 ? block.size * centre_[i] * std::log(numbers[i]) : 0;
  }
  return prior * sum;
}

Numbers Parameters::normalised(Numbers numbers) const {
  const auto is_rounding = [](double number, double centre) { return std::abs(number - centre) <= 1e-10 * centre; };
  for (const Block& block : blocks_) {
    const std::span own = block.of(numbers);
    const double total = sum_of(own);
    for (double& number : own) number /= total;
    if (total == 0 || std::ranges::equal(own, block.of(centre_), is_rounding))
      std::ranges::copy(block.of(centre_), own.begin());
  }
  return numbers;
}

void Parameters::set(const Numbers& numbers) {
  current_ = numbers;
  const std::vector<Network*> slices = slices_of(network);
  for (const Row& row : rows_) {
    const Form& form = form_of(row);
    const std::span<double> out = row_of(slices[form.slice]->nodes[form.node], row.position);
    for (std::size_t state = 0; state < out.size(); ++state) {
      const Cell cell = cell_of(row, state);
      out[state] = cell.factor;
      for (const std::int32_t parameter : cell.parameters) out[state] *= parameter < 0 ? 1 : numbers[parameter];
    }
    if (form.is_at_first_too) std::ranges::copy(out, row_of(network.nodes[form.node], row.position).begin());
  }
}

std::optional<double> Parameters::value_of(std::int32_t name) const {
  const Name* known = find_name(name);
  return known != nullptr ? std::optional(known->range * current_[known->parameter]) : std::nullopt;
}

bool Parameters::has_written_value(std::int32_t parameter) const {
  return is_written_[parameter] && current_[parameter] == centre_[parameter];
}

bool Parameters::is_unchanged(const Row& row) const {
  return std::ranges::all_of(form_of(row).open, [&](const OpenCell& cell) {
    const auto [shared, own] = cell_of(row, cell.state).parameters;
    return (shared >= 0 || own >= 0) && (shared < 0 || has_written_value(shared)) &&
           (own < 0 || has_written_value(own));
  });
}

bool Parameters::is_unchanged(std::int32_t name) const {
  const Name* known = find_name(name);
  return known != nullptr && has_written_value(known->parameter);
}

}  // namespace qbn::learn
