#include "compiler/learn/corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "compiler/support/text.h"

namespace qbn::learn {
namespace {

/// The same in every network that is built from one text: where the `?` is written, and which it is of those there.
using UnknownKey = std::tuple<std::uint32_t, std::size_t, std::string_view>;

std::map<UnknownKey, std::int32_t> unknowns_by_key(const Network& network) {
  std::map<UnknownKey, std::int32_t> keys;
  std::map<std::pair<const Source*, std::uint32_t>, std::size_t> uses;
  for (const NamedUnknown& name : network.source_map.names) {
    const auto [source, offset, length] = name.location;
    const std::string_view text = source != nullptr ? std::string_view(source->text) : "";
    keys.emplace(UnknownKey{offset, uses[{source, offset}]++, text}, static_cast<std::int32_t>(keys.size()));
  }
  return keys;
}

/// For each parameter of `ours`, that of the `model`, or -1.
std::vector<std::int32_t> match_parameters(const Parameters& ours, const Parameters& model) {
  std::vector<std::int32_t> shared(ours.size(), -1);
  const auto theirs = unknowns_by_key(model.network);
  for (const auto& [key, name] : unknowns_by_key(ours.network)) {
    const Parameters::Name* own = ours.find_name(name);
    const Parameters::Name* other = theirs.contains(key) ? model.find_name(theirs.at(key)) : nullptr;
    if (own == nullptr || other == nullptr) continue;
    const Parameters::Block from = ours.blocks()[own->block];
    const Parameters::Block to = model.blocks()[other->block];
    if (from.size != to.size || own->has_rest != other->has_rest) continue;
    shared[own->parameter] = other->parameter;
    if (own->has_rest) shared[from.first + from.size - 1] = to.first + to.size - 1;
  }
  return shared;
}

/// Takes out the observations that `seen` has left at the places of the items, and returns their nodes.
std::vector<NodeId> take_items(Network& network, std::string_view definition) {
  std::map<std::uint32_t, std::vector<NodeId>> by_place;
  std::erase_if(network.observations, [&](const Observation& each) {
    if (each.location.source == nullptr || each.location.source->text != definition) return false;
    by_place[each.location.offset].push_back(each.condition->node);
    return true;
  });
  std::vector<NodeId> items;
  for (const auto& [place, nodes] : by_place) {
    if (nodes.size() == 1) items.push_back(nodes[0]);
  }
  return items;
}

}  // namespace

Corpus::Corpus(const Parameters& model, std::string param, Build build)
    : model_(model), param_(std::move(param)), build_(std::move(build)), cells_(model.size(), -1) {
  std::int32_t place = 0;
  for (const Parameters::Row& row : model.rows()) {
    for (const Parameters::Cell& cell : model.form_of(row).cells) {
      if (cell.parameters[0] >= 0 && cell.parameters[1] < 0) cells_[cell.parameters[0]] = place;
      ++place;
    }
  }
}

Corpus::Variant& Corpus::variant_for(std::size_t length, Location row) {
  if (const auto known = variants_.find(length); known != variants_.end()) return known->second;
  const std::string definition = fmt::format("{}=[{}]", param_, fmt::join(std::vector(length, '?'), ","));
  const std::string need = fmt::format(
      "to take {0} from a column, the model must give each item to one node, as in 'observe seen(x[i], {0}[i])'",
      param_);
  const auto build = [&] {
    try {
      return build_(definition);
    } catch (const Error& error) {
      std::vector<Diagnostic> diagnostics = error.diagnostics();
      diagnostics.emplace_back(Severity::Note, row, fmt::format("that is for this list of {}; {}", length, need));
      throw Error(error.status(), std::move(diagnostics));
    }
  };
  Variant variant{build()};
  const Parameters& own = variant.parameters;
  variant.items = take_items(variant.parameters.network, definition);
  if (variant.items.size() != length) fail(row, "{}", need);
  variant.shared = match_parameters(own, model_);
  const auto is_shared = [&](std::int32_t parameter) { return parameter >= 0 && cells_[parameter] >= 0; };
  for (const Parameters::Row& each : own.rows()) {
    for (const std::size_t block : own.blocks_of(each)) {
      if (std::ranges::all_of(own.blocks()[block].of(variant.shared), is_shared)) continue;
      fail(row,
           "lists of all lengths must share the numbers of {}, so those need a name that the model also uses with "
           "its own {}; for a grammar, use probabilistic_parser and give each rule 'p: ?'",
           own.node_of(each).name, param_);
    }
  }
  return variants_.emplace(length, std::move(variant)).first->second;
}

void Corpus::add(std::string_view cell, Location row) {
  std::istringstream stream{std::string(cell)};
  const std::vector<std::string> items(std::istream_iterator<std::string>(stream), {});
  const Variant& variant = variant_for(items.size(), row);
  std::vector<State>& list = lists_[row.source->first_line];
  for (const std::string& item : items) {
    const Node& node = variant.parameters.network.nodes[variant.items[list.size()]];
    std::optional<State> state = node.domain->find(item);
    if (!state) state = item == "any" || item == "?" ? unobserved : node.domain->find_loosely(item);
    if (!state) fail(row, "{}", node.domain->no_such_state(item, node.name));
    list.push_back(*state);
  }
}

std::map<std::size_t, Corpus::Group> Corpus::groups_of(const CaseTable& data) const {
  std::map<std::size_t, Group> groups;
  for (std::size_t row = 0; row < data.rows; ++row) {
    const std::vector<State>& list = lists_.at(data.lines[row]);
    const Variant& variant = variants_.at(list.size());
    Group& group = groups[list.size()];
    if (!group.table)
      group = {&variant.parameters.network, std::make_shared<CaseTable>(CaseTable{data.name, variant.items})};
    std::ranges::copy(list, std::back_inserter(group.table->cells));
    group.table->lines.push_back(data.lines[row]);
    ++group.table->rows;
    group.rows.push_back(row);
  }
  return groups;
}

Expectation Corpus::expect(const Parameters& model, const CaseTable& data, const Resources& resources) {
  struct Part {
    Variant& variant;
    Expectation count;
    std::vector<std::size_t> rows;
  };
  std::vector<Part> parts;
  for (auto& [length, group] : groups_of(data)) {
    Variant& variant = variants_.at(length);
    parts.push_back({variant, expect_jointly(*group.network, variant.parameters.cell_count(), group.table, resources),
                     std::move(group.rows)});
  }
  return [this, &model, parts = std::move(parts)] {
    Counts total{.cells = Numbers(model.cell_count()),
                 .given = Numbers(has_own_evidence(model.network) ? model.cell_count() : 0)};
    for (const auto& [variant, count, rows] : parts) {
      Numbers numbers;
      for (const std::int32_t shared : variant.shared) numbers.push_back(model.current()[shared]);
      variant.parameters.set(numbers);
      const Counts counts = count();
      numbers = variant.parameters.tally(counts.cells, 0);
      for (std::size_t i = 0; i < numbers.size(); ++i) total.cells[cells_[variant.shared[i]]] += numbers[i];
      total.log_likelihood += counts.log_likelihood;
      for (const std::size_t row : counts.impossible) total.impossible.push_back(rows[row]);
    }
    std::ranges::sort(total.impossible);
    return total;
  };
}

}  // namespace qbn::learn
