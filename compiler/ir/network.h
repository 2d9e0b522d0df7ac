// The graph IR. Every front end makes a Network and every planner reads one. Nodes keep the form
// that their author gave them, and only the declared nodes are here: helpers come with lowering.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <variant>

#include "compiler/ir/expr.h"
#include "compiler/ir/unknowns.h"
#include "compiler/support/error.h"
#include "compiler/support/overloaded.h"

namespace qbn {

/// Rows of probabilities. A quasi row holds 1 for each possible state.
struct Table {
  std::vector<double> probabilities;  ///< Row after row.
  std::vector<Location> rows;         ///< Where each row's numbers are written.
  /// How patterns choose a row, as a decision diagram with a layer for each parent: from position p,
  /// state s leads to `layer[p * states + s]`. The walk starts at 0 and ends at the row. Without
  /// layers there is a row for each combination of parents, the last parent fastest.
  std::vector<std::vector<std::int32_t>> layers;
  /// Each row with its patterns, if those are one state for each parent in order. Otherwise empty.
  std::vector<Location> statements;
};

/// A large Table that is mostly zeros, and has nothing to learn. Each row lists the states that are possible.
struct SparseTable {
  using Entry = std::pair<State, double>;
  std::vector<Entry> entries;
  std::vector<std::size_t> starts{0};  ///< By row, and then the end.
  std::vector<Location> rows;
  std::vector<std::vector<std::int32_t>> layers;

  [[nodiscard]] std::span<const Entry> row(std::size_t r) const {
    return std::span(entries).subspan(starts[r], starts[r + 1] - starts[r]);
  }
  /// A smaller table is quicker spelt out.
  static constexpr double least_cells = 1e7;
};

/// While it is active, a cause draws a level from its own distribution.
struct Cause {
  ExprPtr active;
  std::vector<double> levels;
  Location location;
};

/// The node takes the highest level that a cause draws, or level 0. For an OR, level 1 is true.
/// For a gate it is false: the causes are the missing upstream, and then the controllers.
struct NoisyMax {
  enum class Kind : std::uint8_t { Or, Gate, Max };
  Kind kind = Kind::Or;
  std::vector<Cause> causes;
  std::vector<State> state_of_level;
  std::size_t upstreams = 0;  ///< How many of a gate's causes are those.
};

/// The node takes the state whose value equals the expression's. Exclusive nodes are of this form.
struct Function {
  ExprPtr value;
  StateValues state_values;
};

/// The kinds of node. Code that must treat every kind uses `match`, so that a new kind does not compile until it
/// is handled there. `std::get_if` is only for a short cut beside a way that serves all kinds.
using Distribution = std::variant<Table, SparseTable, NoisyMax, Function>;

struct Node {
  std::string name;
  Location location;
  DomainPtr domain;
  std::vector<NodeId> parents;  ///< Distinct.
  Distribution distribution;
  bool quasi = false;         ///< Some row says what is possible without numbers, or has a `?`.
  bool is_initial = false;    ///< Its distribution was written after `initially`.
  std::vector<OpenRow> open;  ///< By rising row.
  /// While learning, for each row: the place of its first cell among the counts, or -1 if it stays.
  std::vector<std::int32_t> learnt;

  [[nodiscard]] State states() const { return domain->size(); }
};

/// What other tools keep about a node for people to see.
struct Notes {
  std::string label;
  std::string comment;
  std::optional<std::array<double, 2>> position;
};

struct Observation {
  ExprPtr condition;
  Location location;
  std::string text;  ///< `node=state`, or the expression as written.
};

/// An undirected weight on each combination of some nodes, the last node fastest.
struct Potential {
  std::vector<NodeId> scope;
  std::vector<double> weights;
  Location location;
};

/// Cuts a node from its parents, and sets it.
struct Intervention {
  NodeId node;
  State state;
};

/// A piece of evidence from outside the model.
struct Finding {
  std::variant<Observation, Potential, Intervention> what;
  Location location;
};

/// A node of the type `text`. It takes no part in inference: an answer spells it out from an assignment.
struct Caption {
  struct Piece {
    ExprPtr condition;
    std::string text;
  };
  std::string name;
  std::vector<Piece> pieces;  ///< Those whose conditions hold are joined, in order.
};

struct Query {
  std::string name;
  std::vector<NodeId> targets;  ///< Empty for all nodes, unless there are captions.
  Location location;
  std::vector<std::size_t> captions;
  ExprPtr condition;  ///< Its one operand, if that is true or false.
};

/// A claim about the solutions that also meet a condition.
struct Assertion {
  ExprPtr condition;
  std::optional<std::string> count;  ///< In decimal digits. With none, the claim is that there are some.
  Location location;
  std::string text;
};

struct Dynamics;

struct Network {
  std::vector<Node> nodes;    ///< In the order of their declarations.
  std::vector<NodeId> order;  ///< Parents before children; see `sort_nodes`.
  std::vector<Observation> observations;
  std::vector<Potential> potentials;
  std::vector<Query> queries;
  std::vector<Assertion> assertions;
  std::vector<Caption> captions;
  /// If there are any, the nodes that solutions are told apart by, unless a question names others.
  std::vector<NodeId> projection;
  std::vector<Notes> notes;  ///< By node, or empty.
  std::vector<SourcePtr> sources;
  SourceMap source_map;
  std::vector<Dynamics> dynamics;  ///< One for a dynamic network, and otherwise none.

  [[nodiscard]] bool is_dynamic() const { return !dynamics.empty(); }

  [[nodiscard]] std::vector<NodeId> all_nodes() const;
  /// Keeps `text` alive for Locations, and returns the whole of it.
  Location add_source(std::string name, std::string text);
};

/// A number that depends on some nodes of a later slice.
struct Payoff {
  std::vector<NodeId> nodes;
  std::function<double(Assignment)> value;
};

struct Agent {
  Location location;
  NodeId action;  ///< Its distribution says which actions are allowed, and is the paper's prior over them.
  std::vector<NodeId> sensors;
  ExprPtr goal;  ///< Null if there is none. Reaching it ends a trial.
  std::optional<Payoff> reward;
  bool senses_start = true;  ///< A trial shows it the sensors before its first action.
  double discount = 0.95;
  int horizon = 10;  ///< Steps that Oku's methods plan ahead,
  int memory = 5;    ///< and observations that they see.
};

/// The Network that has these is the slice at step 1, with N nodes.
struct Dynamics {
  /// Every later slice. Nodes 0 to N - 1 are the present ones, and N + i is node i one step
  /// earlier: a root that has no distribution and is not in `order`.
  Network later;
  std::optional<Agent> agent;
  std::vector<Finding> findings;  ///< On single steps, with the ids of the unrolled network.

  /// The nodes that the next step depends on, in order.
  [[nodiscard]] std::vector<NodeId> interface() const;
};

/// Valid until the nodes change.
NameIndex index_nodes(const Network& network);

std::optional<std::size_t> find_caption(const Network& network, std::string_view name);

/// The `text` nodes that have no text. They name the columns of data that are no evidence.
std::vector<std::string_view> idle_columns(const Network& network);

/// Sets `order`, and reports each cycle.
void sort_nodes(Network& network, Report& report);

/// The state that an observation fixes its node in, if it is of that simple kind.
std::optional<std::pair<NodeId, State>> fixed_state(const Expr& condition);

/// Flags `nodes`, all nodes that evidence reads, and their ancestors.
std::vector<bool> relevant_nodes(const Network& network, std::span<const NodeId> nodes);

const Node* first_quasi_node(const Network& network);

/// The first slice, and any later one.
std::vector<Network*> slices_of(Network& network);
/// Slice 1 is every later one, which for a static network is the network itself.
const Network& slice_of(const Network& network, std::size_t slice);

/// "a=x, b=y".
std::string describe(const Network& network, std::span<const NodeId> nodes, std::span<const State> states);

std::string to_text(const Network& network);

}  // namespace qbn
