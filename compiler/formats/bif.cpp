#include "compiler/formats/bif.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "compiler/formats/draft.h"
#include "compiler/formats/scanner.h"
#include "compiler/graph/probabilities.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// A probability block as written. Variables may be declared after it, so names wait till the end.
struct Block {
  struct Entry {
    enum class Kind : std::uint8_t { Labelled, Table, Default } kind;
    Location location;
    std::size_t first_label;
    std::size_t first_number;
  };

  std::vector<Location> names;  ///< The child, then its parents.
  std::vector<Entry> entries;   ///< With one more at the end, to close the last.
  std::vector<Location> labels;
  std::vector<double> numbers;
  std::optional<Location> function;
};

/// Leaves each cause with its own effect: cumulative probabilities multiply under a maximum.
void separate_leak(NoisyMax& noisy) {
  const auto leak =
      std::ranges::find(noisy.causes, Operation::Constant, [](const Cause& c) { return c.active->operation; });
  if (leak == noisy.causes.end() || leak->levels[0] == 1) return;
  for (Cause& cause : noisy.causes) {
    if (&cause == &*leak) continue;
    double both = 0;
    double leak_alone = 0;
    double own_below = 0;
    for (std::size_t level = 0; level < cause.levels.size(); ++level) {
      both += cause.levels[level];
      leak_alone += leak->levels[level];
      const double own = both == 0 ? 0 : both / leak_alone;
      if (own > 1 + 1e-4 || own < own_below - 1e-4) fail(cause.location, "no noisy-MAX with this leak has this row");
      cause.levels[level] = std::max(own - own_below, 0.0);
      own_below = std::max(own, own_below);
    }
    normalise_row(cause.levels, cause.location);
  }
}

class BifReader {
 public:
  BifReader(const SourcePtr& source, Report& report)
      : in_(*source, {.punctuation = "{}()[],;|\"", .line_comment = "//", .block_comments = true}), report_(report) {
    network_.sources.push_back(source);
  }

  Network read() {
    while (!in_.at_end()) {
      if (in_.accept("variable")) {
        read_variable();
      } else if (in_.accept("probability")) {
        read_block();
      } else if (in_.accept("network")) {
        in_.text_until('{');
        while (!in_.accept('}')) read_property("'property' or '}'");
      } else if (!in_.accept(';')) {
        in_.expected("'network', 'variable' or 'probability'");
      }
    }
    const NameIndex index = index_nodes(network_);
    std::vector<bool> defined(network_.nodes.size());
    for (Block& block : blocks_) {
      report_.attempt([&] { define(block, index, defined); });
      block = {};
    }
    for (const NodeId id : network_.all_nodes()) {
      const Node& node = network_.nodes[id];
      if (index.find(node.name) != id) {
        report_.attempt([&] { fail(node.location, "the variable {} is declared twice", node.name); });
      } else if (!defined[id]) {
        report_.attempt([&] { fail(node.location, "the variable {} has no probability block", node.name); });
      }
    }
    sort_nodes(network_, report_);
    return std::move(network_);
  }

 private:
  /// Returns where it says that a node is a function of its rows, as a noisy-MAX is.
  std::optional<Location> read_property(std::string_view wanted, Notes* notes = nullptr) {
    if (in_.accept(';')) return std::nullopt;
    if (!in_.accept("property")) in_.expected(wanted);
    const bool is_function = in_.accept("function");
    const Location text = in_.text_until(';');
    if (notes != nullptr) read_note(text.text(), *notes);
    return is_function ? std::optional(text) : std::nullopt;
  }

  void read_variable() {
    if (network_.nodes.size() == limits::nodes) exceed(in_.here(), limits::nodes, "nodes");
    const Location name = in_.name("a variable's name");
    Node node{checked_name(name), name};
    network_.notes.emplace_back();
    in_.expect('{');
    while (!in_.accept('}')) {
      if (!in_.accept("type")) {
        const auto function = read_property("'type', 'property' or '}'", &network_.notes.back());
        if (function) functions_.emplace(node.name, *function);
        continue;
      }
      if (!in_.accept("discrete"))
        fail(in_.here(), "{} is {}, and qbnc has only discrete nodes", node.name, in_.here().text());
      node.domain = read_states(node.name);
    }
    if (!node.domain) fail(name, "the variable {} has no type", node.name);
    network_.nodes.push_back(std::move(node));
  }

  DomainPtr read_states(const std::string& owner) {
    in_.expect('[');
    const Location stated = in_.here();
    const std::size_t count = in_.count("states", limits::states);
    in_.expect(']');
    in_.expect('{');
    const std::span<const Location> states = read_names('}', count, "a state or '}'");
    if (states.size() != count || count == 0)
      fail(stated, "{} should have {} states, but {} are listed", owner, count, states.size());
    return domain_of(states);
  }

  /// Names up to `close`. If there are commas and too many words, the names have spaces in them.
  std::span<const Location> read_names(char close, std::size_t count, std::string_view what) {
    words_.clear();
    phrases_.clear();
    for (bool after_comma = true; !in_.accept(close); after_comma = in_.accept(',')) {
      words_.push_back(in_.name(what));
      if (after_comma) phrases_.push_back(words_.back());
      phrases_.back() = phrases_.back().through(words_.back());
    }
    return words_.size() > count && phrases_.size() == count && (count > 1 || close == ')') ? phrases_ : words_;
  }

  void read_block() {
    Block& block = blocks_.emplace_back();
    in_.expect('(');
    while (!in_.accept(')')) {
      block.names.push_back(in_.name("a variable's name"));
      if (!in_.accept(',')) in_.accept('|');
    }
    if (block.names.empty()) in_.expected("a variable's name");
    in_.expect('{');
    while (!in_.accept('}')) {
      Block::Entry entry{Block::Entry::Kind::Labelled, in_.here(), block.labels.size(), block.numbers.size()};
      if (in_.accept('(')) {
        std::ranges::copy(read_names(')', block.names.size() - 1, "a state or ')'"), std::back_inserter(block.labels));
      } else if (in_.accept("table")) {
        entry.kind = Block::Entry::Kind::Table;
      } else if (in_.accept("default")) {
        entry.kind = Block::Entry::Kind::Default;
      } else {
        if (const auto function = read_property("a row, 'table', 'default' or '}'")) block.function = function;
        continue;
      }
      while (!in_.accept(';')) {
        block.numbers.push_back(in_.number());
        in_.accept(',');
      }
      entry.location = in_.since(entry.location);
      block.entries.push_back(entry);
    }
    block.entries.push_back({{}, {}, block.labels.size(), block.numbers.size()});
  }

  void define(Block& block, const NameIndex& index, std::vector<bool>& defined) {
    std::vector<NodeId> family;
    for (const Location name : block.names) {
      const auto found = index.find(name.text());
      if (!found) fail(name, "unknown variable '{}'{}", name.text(), suggestion(name.text(), index.names()));
      if (std::ranges::count(family, NodeId(*found)) > 0) fail(name, "{} is listed twice", name.text());
      if (family.empty() && defined[*found]) fail(name, "{} has two probability blocks", name.text());
      if (family.empty()) defined[*found] = true;
      family.emplace_back(*found);
    }
    Node& node = network_.nodes[family[0]];
    node.parents.assign(family.begin() + 1, family.end());
    if (const auto marked = functions_.find(node.name); marked != functions_.end()) block.function = marked->second;
    node.distribution =
        block.function ? Distribution(noisy_max(node, block, *block.function)) : Distribution(table(node, block));
  }

  /// The states that label entry `i`.
  void read_labels(const Node& node, const Block& block, std::size_t i, std::vector<State>& states) const {
    const std::size_t first = block.entries[i].first_label;
    if (block.entries[i + 1].first_label - first != node.parents.size()) {
      fail(block.entries[i].location, "this row has {} labels, but {} has {} parents",
           block.entries[i + 1].first_label - first, node.name, node.parents.size());
    }
    states.clear();
    for (const NodeId id : node.parents) {
      const Node& parent = network_.nodes[id];
      const Location label = block.labels[first + states.size()];
      const auto state = parent.domain->find(label.text());
      if (!state) fail(label, "{}", parent.domain->no_such_state(label.text(), parent.name));
      states.push_back(*state);
    }
  }

  static std::span<double> numbers(Block& block, std::size_t i, std::size_t count) {
    const std::size_t first = block.entries[i].first_number;
    const std::size_t found = block.entries[i + 1].first_number - first;
    if (found != count) fail(block.entries[i].location, "expected {} probabilities, found {}", count, found);
    return std::span(block.numbers).subspan(first, count);
  }

  Table table(const Node& node, Block& block) {
    const std::size_t states = node.states();
    const double cells = combinations(network_, node.parents) * static_cast<double>(states);
    if (cells > limits::table_cells) exceed(block.names[0], limits::table_cells, "cells in the table of {}", node.name);
    cells_ += cells;
    if (cells_ > limits::all_cells) exceed(block.names[0], limits::all_cells, "cells in all tables");
    const std::size_t rows = static_cast<std::size_t>(cells) / states;
    Table table{std::vector<double>(rows * states), std::vector<Location>(rows)};
    const auto set_row = [&](std::size_t row, Location location, const double* from, std::size_t stride) {
      if (table.rows[row].source != nullptr) fail(location, "this row of {} is given twice", node.name);
      table.rows[row] = location;
      for (std::size_t state = 0; state < states; ++state)
        table.probabilities[row * states + state] = from[state * stride];
      report_.attempt([&] { normalise_row(std::span(table.probabilities).subspan(row * states, states), location); });
    };
    std::optional<std::size_t> fallback;
    std::vector<State> labels;
    for (std::size_t i = 0; i + 1 < block.entries.size(); ++i) {
      const Location location = block.entries[i].location;
      if (block.entries[i].kind == Block::Entry::Kind::Default) {
        if (std::exchange(fallback, i)) fail(location, "{} has two default rows", node.name);
      } else if (block.entries[i].kind == Block::Entry::Kind::Table) {
        // Here the child is the slowest index.
        const std::span<double> all = numbers(block, i, rows * states);
        for (std::size_t row = 0; row < rows; ++row) set_row(row, location, &all[row], rows);
      } else {
        read_labels(node, block, i, labels);
        std::size_t row = 0;
        for (std::size_t p = 0; p < labels.size(); ++p)
          row = row * network_.nodes[node.parents[p]].states() + labels[p];
        set_row(row, location, numbers(block, i, states).data(), 1);
      }
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (table.rows[row].source != nullptr) continue;
      if (!fallback) missing_row(node, block.names[0], row);
      set_row(row, block.entries[*fallback].location, numbers(block, *fallback, states).data(), 1);
    }
    return table;
  }

  [[noreturn]] void missing_row(const Node& node, Location location, std::size_t row) const {
    std::vector<State> states(node.parents.size());
    for (std::size_t p = states.size(); p-- > 0;) {
      states[p] = static_cast<State>(row % network_.nodes[node.parents[p]].states());
      row /= network_.nodes[node.parents[p]].states();
    }
    if (states.empty()) fail(location, "{} has no probabilities", node.name);
    fail(location, "{} has no row for {}", node.name, describe(network_, node.parents, states));
  }

  // One row has every parent in its first state: the leak. Each other row has a single cause, and
  // like any labelled row it gives the child's probabilities there, so the leak is part of it.
  NoisyMax noisy_max(const Node& node, Block& block, Location property) {
    std::string_view function = trim(property.text());
    if (function.starts_with('=')) function = trim(function.substr(1));
    if (fold_case(function) != "max")
      fail(property, "{} is a '{}' node, which qbnc cannot represent", node.name, function);
    NoisyMax noisy{NoisyMax::Kind::Max, {}, std::vector<State>(node.states())};
    std::iota(noisy.state_of_level.begin(), noisy.state_of_level.end(), 0);
    std::set<std::vector<State>> seen;
    std::vector<State> labels;
    for (std::size_t i = 0; i + 1 < block.entries.size(); ++i) {
      const Location location = block.entries[i].location;
      labels.assign(node.parents.size(), 0);
      if (block.entries[i].kind != Block::Entry::Kind::Default) read_labels(node, block, i, labels);
      const auto is_on = [](State state) { return state != 0; };
      if (std::ranges::count_if(labels, is_on) > 1 || !seen.insert(labels).second) {
        fail(location, "a noisy-MAX has one row for its leak and one for each single cause");
      }
      const std::span<double> levels = numbers(block, i, node.states());
      normalise_row(levels, location);
      const std::size_t p = std::ranges::find_if(labels, is_on) - labels.begin();
      noisy.causes.push_back(
          {p == labels.size() ? make_constant(1)
                              : make_state_test(node.parents[p], network_.nodes[node.parents[p]].states(), labels[p]),
           {levels.begin(), levels.end()},
           location});
    }
    for (std::size_t p = 0; p < node.parents.size(); ++p) {
      labels.assign(node.parents.size(), 0);
      while (++labels[p] < network_.nodes[node.parents[p]].states()) {
        if (!seen.contains(labels))
          fail(block.names[0], "{} has no row for {}", node.name, describe(network_, node.parents, labels));
      }
    }
    separate_leak(noisy);
    return noisy;
  }

  Scanner in_;
  Report& report_;
  Network network_;
  double cells_ = 0;
  std::vector<Block> blocks_;
  std::unordered_map<std::string, Location> functions_;
  std::vector<Location> words_;
  std::vector<Location> phrases_;
};

}  // namespace

Network read_bif(const SourcePtr& source, Report& report) { return BifReader(source, report).read(); }

}  // namespace qbn
