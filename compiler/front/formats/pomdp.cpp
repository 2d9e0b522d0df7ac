#include "compiler/front/formats/pomdp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "compiler/front/formats/draft.h"
#include "compiler/front/formats/scanner.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/rows.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace {

enum NodeIndex : std::uint8_t { Action, StateNode, ObservationNode, SliceSize };

/// The states that an index stands for: one, or all of them for `*`.
struct Span {
  State first;
  State end;
};

/// Rewards are seldom given for more than a few of their four indices, so entries stay as written.
struct RewardEntry {
  Span next;
  Span observation;
  std::vector<double> values;  ///< One for all, or one for each observation.
};

/// A row of T or O while it is being read: the cells that are not zero, by rising state.
struct DraftRow {
  std::vector<SparseTable::Entry> entries;
  Location location;

  void set(State state, double value) {
    const auto at = std::ranges::lower_bound(entries, state, {}, &SparseTable::Entry::first);
    if (at != entries.end() && at->first == state)
      return value == 0 ? void(entries.erase(at)) : void(at->second = value);
    if (value != 0) entries.emplace(at, state, value);
  }
};
using DraftTable = std::vector<DraftRow>;

class PomdpReader {
 public:
  PomdpReader(const SourcePtr& source, Report& report)
      : source_(source), in_(*source, {.punctuation = ":*", .line_comment = "#"}), report_(report) {}

  Network read() {
    while (!in_.at_end()) {
      const Location keyword = in_.name("a keyword such as 'states' or 'T'");
      const std::string word = fold_case(keyword.text());
      const bool includes = word == "start" && in_.accept("include");
      const bool excludes = word == "start" && in_.accept("exclude");
      in_.expect(':');
      if (word == "discount") {
        const Location location = in_.here();
        agent_.discount = in_.number();
        if (agent_.discount < 0 || agent_.discount > 1) fail(location, "a discount lies between 0 and 1");
      } else if (word == "values") {
        sign_ = in_.accept("cost") ? -1 : 1;
        if (sign_ > 0 && !in_.accept("reward")) in_.expected("'reward' or 'cost'");
      } else if (word == "actions" || word == "states" || word == "observations") {
        read_names(word == "actions" ? Action : word == "states" ? StateNode : ObservationNode, keyword);
      } else if (word == "start" || word == "t" || word == "o" || word == "r") {
        prepare_tables(keyword);
        if (word == "start") includes || excludes ? read_start_set(includes, keyword) : read_start(keyword);
        if (word == "t" || word == "o")
          read_probabilities(word == "t" ? transitions_ : observations_, word == "t" ? StateNode : ObservationNode,
                             keyword);
        if (word == "r") read_reward();
      } else {
        fail(keyword, "expected discount, values, states, actions, observations, start, T, O or R, found '{}'",
             keyword.text());
      }
    }
    prepare_tables(in_.here());
    return assemble();
  }

 private:
  [[nodiscard]] State size(NodeIndex node) const { return nodes_.at(node).states(); }

  /// A list of names ends where a keyword and its colon begin.
  bool at_statement() {
    Scanner ahead = in_;
    if (ahead.at_end()) return true;
    const bool is_start = fold_case(ahead.name("a name").text()) == "start";
    return ahead.peek() == ':' || (is_start && (ahead.accept("include") || ahead.accept("exclude")));
  }

  /// A `*` makes one line as costly as a table.
  void count_cells(Span actions, Span rows, double each) {
    runtime::poll();
    cells_set_ += static_cast<double>(actions.end - actions.first) * (rows.end - rows.first) * each;
    if (cells_set_ > limits::all_cells) exceed(in_.here(), limits::all_cells, "cells that entries set");
  }

  void read_names(NodeIndex which, Location keyword) {
    Node& node = nodes_.at(which);
    if (node.domain) fail(keyword, "the {} are listed twice", keyword.text());
    node.location = keyword;
    if (parse_number(in_.here().text())) {
      node.domain = numbered_domain(static_cast<State>(in_.count(keyword.text(), limits::states)));
    } else {
      std::vector<Location> names;
      while (!at_statement()) names.push_back(in_.name("a name"));
      node.domain = domain_of(names);
    }
    if (node.states() == 0) fail(keyword, "there are no {}", keyword.text());
  }

  void prepare_tables(Location location) {
    if (!start_.rows.empty()) return;
    for (const Node& node : nodes_) {
      if (!node.domain) fail(location, "the {}s must be declared before this", node.name);
    }
    const std::size_t rows = static_cast<std::size_t>(size(Action)) * size(StateNode);
    if (rows > limits::list_length) exceed(location, limits::list_length, "rows in a table");
    transitions_.resize(rows);
    observations_.resize(rows);
    start_ = uniform(StateNode);
    rewards_->resize(transitions_.size());
  }

  [[nodiscard]] Table uniform(NodeIndex node) const {
    return {std::vector(size(node), 1.0 / size(node)), {nodes_.at(node).location}};
  }

  Span read_index(NodeIndex which) {
    if (in_.accept('*')) return {0, size(which)};
    const Node& node = nodes_.at(which);
    const Location name = in_.name(fmt::format("a name or number for the {}", node.name));
    std::optional<State> state = node.domain->find(name.text());
    const std::optional<double> number = parse_number(name.text());
    if (!state && number && *number >= 0 && *number < size(which) && *number == std::floor(*number))
      state = static_cast<State>(*number);
    if (!state) fail(name, "{}", node.domain->no_such_state(name.text(), node.name));
    return {*state, *state + 1};
  }

  std::vector<double> read_numbers(std::size_t count) {
    std::vector<double> numbers(count);
    std::ranges::generate(numbers, [&] { return in_.number(); });
    return numbers;
  }

  void read_start(Location keyword) {
    if (in_.accept("uniform")) return;
    Scanner ahead = in_;
    const bool is_number = parse_number(ahead.name("the start").text()).has_value();
    if (!is_number || (size(StateNode) > 1 && !parse_number(ahead.here().text()))) return read_start_set(true, keyword);
    start_ = {read_numbers(size(StateNode)), {keyword}};
  }

  void read_start_set(bool includes, Location keyword) {
    start_ = {std::vector<double>(size(StateNode), includes ? 0 : 1), {keyword}};
    while (!at_statement()) start_.probabilities[read_index(StateNode).first] = includes ? 1 : 0;
    const auto count = static_cast<double>(std::ranges::count(start_.probabilities, 1.0));
    for (double& p : start_.probabilities) p /= std::max(count, 1.0);
  }

  // Later entries overwrite earlier ones.
  void read_probabilities(DraftTable& table, NodeIndex child, Location keyword) {
    const std::size_t width = size(child);
    const Span actions = read_index(Action);
    const bool is_matrix = !in_.accept(':');
    const Span rows = is_matrix ? Span{0, size(StateNode)} : read_index(StateNode);
    const bool is_entry = !is_matrix && in_.accept(':');
    const Span columns = is_entry ? read_index(child) : Span{0, size(child)};
    const bool is_uniform = !is_entry && in_.accept("uniform");
    const bool is_identity = !is_uniform && is_matrix && size(child) == size(StateNode) && in_.accept("identity");
    const bool resets = !is_entry && !is_uniform && !is_identity && child == StateNode && in_.accept("reset");
    const bool is_listed = !is_uniform && !is_identity && !resets;
    // Until they are read, a matrix's numbers count against the limit in full.
    if (is_matrix && is_listed) count_cells({0, 1}, rows, static_cast<double>(width));
    const std::vector<double> numbers = is_listed ? read_numbers(is_entry    ? 1
                                                                 : is_matrix ? width * size(StateNode)
                                                                             : width)
                                        : resets  ? start_.probabilities
                                                  : std::vector{is_uniform ? 1 / static_cast<double>(width) : 0};
    const bool is_whole = columns.end - columns.first == size(child);
    const bool clears = numbers.size() == 1 && numbers[0] == 0 && is_whole;
    count_cells(actions, rows, clears ? 1 : columns.end - columns.first);
    for (State action = actions.first; action < actions.end; ++action) {
      for (State row = rows.first; row < rows.end; ++row) {
        DraftRow& own = table[static_cast<std::size_t>(action) * size(StateNode) + row];
        own.location = keyword;
        cells_held_ -= own.entries.size();
        if (is_whole) own.entries.clear();
        if (is_identity) own.set(row, 1);
        const std::size_t first = is_matrix && is_listed ? row * width : 0;
        for (State column = columns.first; column < columns.end && !clears; ++column) {
          const double value = numbers[numbers.size() == 1 ? 0 : first + column];
          if (!is_whole) own.set(column, value);
          if (is_whole && value != 0) own.entries.emplace_back(column, value);
        }
        cells_held_ += own.entries.size();
        if (cells_held_ > limits::table_cells) exceed(keyword, limits::table_cells, "cells in a table");
      }
    }
  }

  void read_reward() {
    const Span actions = read_index(Action);
    in_.expect(':');
    const Span states = read_index(StateNode);
    const Span all{0, size(ObservationNode)};
    const auto add = [&](Span next, Span observation, std::size_t count) {
      constexpr double cells_in_entry = 4;
      count_cells(actions, states, cells_in_entry);
      const auto entry = std::make_shared<const RewardEntry>(RewardEntry{next, observation, read_numbers(count)});
      for (State action = actions.first; action < actions.end; ++action) {
        for (State state = states.first; state < states.end; ++state)
          (*rewards_)[action * size(StateNode) + state].push_back(entry);
      }
    };
    if (!in_.accept(':')) {
      for (State next = 0; next < size(StateNode); ++next) add({next, next + 1}, all, all.end);
      return;
    }
    const Span next = read_index(StateNode);
    in_.accept(':') ? add(next, read_index(ObservationNode), 1) : add(next, all, all.end);
  }

  Distribution finish(DraftTable draft, Node node, std::string_view letter) {
    SparseTable table;
    std::vector<double> numbers;
    for (DraftRow& row : draft) {
      report_.attempt([&] {
        const std::string& action = nodes_[Action].domain->names()[table.rows.size() / size(StateNode)];
        const std::string& state = nodes_[StateNode].domain->names()[table.rows.size() % size(StateNode)];
        if (row.location.source == nullptr)
          fail(node.location, "there is no entry '{}: {} : {}'", letter, action, state);
        numbers.clear();
        for (const auto& [column, p] : row.entries) numbers.push_back(p);
        normalise_imported_row(numbers, row.location);
        for (std::size_t i = 0; i < numbers.size(); ++i) {
          if (numbers[i] > 0) table.entries.emplace_back(row.entries[i].first, numbers[i]);
        }
      });
      table.starts.push_back(table.entries.size());
      table.rows.push_back(std::exchange(row, {}).location);
    }
    const double cells = static_cast<double>(draft.size()) * node.states();
    const bool is_dense = cells <= SparseTable::least_cells ||
                          (cells <= limits::table_cells && cells < 8 * static_cast<double>(table.entries.size()));
    node.distribution = std::move(table);
    if (is_dense) spell_out(node);
    return std::move(node.distribution);
  }

  // Step 1 is the start, which no action has led to.
  Network assemble() {
    Distribution transitions = finish(std::move(transitions_), nodes_[StateNode], "T");
    Distribution observations = finish(std::move(observations_), nodes_[ObservationNode], "O");
    report_.attempt([&] { normalise_imported_row(start_.probabilities, start_.rows[0]); });
    Network first{.nodes = {nodes_.begin(), nodes_.end()}, .queries = {{"simulate"}}, .sources = {source_}};
    first.order = first.all_nodes();
    first.nodes[Action].distribution = uniform(Action);
    first.nodes[StateNode].distribution = start_;
    first.nodes[ObservationNode].parents = {NodeId(Action), NodeId(StateNode)};
    first.nodes[ObservationNode].distribution = std::move(observations);
    Dynamics& dynamics = make_dynamic(first);
    Network& later = dynamics.later;
    later.order = first.order;
    const NodeId earlier(SliceSize + StateNode);
    later.nodes[StateNode].parents = {NodeId(Action), earlier};
    later.nodes[StateNode].distribution = std::move(transitions);
    agent_.senses_start = false;
    agent_.location = nodes_[Action].location;
    agent_.sensors = {NodeId(ObservationNode)};
    agent_.reward = {{NodeId(Action), earlier, NodeId(StateNode), NodeId(ObservationNode)},
                     [=, rewards = rewards_, sign = sign_, states = size(StateNode)](Assignment at) {
                       const auto& entries = (*rewards)[at[Action] * states + at[earlier]];
                       const auto covers = [](Span span, State state) {
                         return span.first <= state && state < span.end;
                       };
                       for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
                         const auto& [next, observation, values] = **entry;
                         if (covers(next, at[StateNode]) && covers(observation, at[ObservationNode]))
                           return sign * values[values.size() > 1 ? at[ObservationNode] : 0];
                       }
                       return 0.0;
                     }};
    dynamics.agent = std::move(agent_);
    return first;
  }

  using Rewards = std::vector<std::vector<std::shared_ptr<const RewardEntry>>>;

  SourcePtr source_;
  Scanner in_;
  Report& report_;
  std::array<Node, SliceSize> nodes_{{{"action"}, {"state"}, {"observation"}}};
  Table start_;
  DraftTable transitions_;
  DraftTable observations_;
  std::shared_ptr<Rewards> rewards_ = std::make_shared<Rewards>();  ///< By action and state.
  double sign_ = 1;
  double cells_set_ = 0;
  std::size_t cells_held_ = 0;
  Agent agent_;
};

}  // namespace

Network read_pomdp(const SourcePtr& source, Report& report) { return PomdpReader(source, report).read(); }

}  // namespace qbn
