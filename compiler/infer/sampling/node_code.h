// Code for one node at a time, over lanes of independent attempts: what its parents make of it.
#pragma once

#include <functional>
#include <unordered_map>

#include "compiler/infer/sampling/layout.h"
#include "compiler/infer/sampling/model.h"

namespace qbn::sampling {

/// How a node's probabilities are found.
struct Form {
  enum class Kind : std::uint8_t {
    Rows,     ///< In a table.
    Certain,  ///< Logic or arithmetic gives the one possible state.
    Noisy,    ///< Computed from its causes, which are too many for a table.
  };

  Kind kind = Kind::Rows;
  /// The parents that are not constant and choose the row, the last fastest; or else a pattern table's layers do.
  std::vector<NodeId> parents;
  bool walks = false;
  std::size_t rows = 0;
  std::vector<double> probabilities;
  std::vector<State> states;  ///< By row, for a certain node that is quicker looked up than computed.
};

std::vector<Form> forms_of(const Model& model);

class NodeCode {
 public:
  /// `load` reads another node's state, at its first use here.
  NodeCode(Builder& builder, const Buffers& buffers, Tables& tables, const Model& model, int lanes,
           std::function<Value(NodeId)> load)
      : b_(builder), buffers_(buffers), tables_(tables), model_(model), lanes_(lanes), load_(std::move(load)) {}

  Value state(NodeId node);
  void set_state(NodeId node, Value state) { states_[node] = state; }

  /// The position of the nodes' states among all their combinations, the last node fastest.
  Value combination(std::span<const NodeId> nodes);
  Value row(NodeId node, const Form& form);
  Value certain_state(NodeId node, const Form& form);
  /// By state.
  std::vector<Value> noisy_probabilities(NodeId node);
  Value noisy_log_probability(NodeId node, State state);

  /// `table[index]`, where `make` gives the table's `size` entries.
  template <class Make>
  Value look_up(const void* owner, Tables::Use use, std::size_t size, Value index, Make make) {
    const bool real = std::is_same_v<decltype(make()), std::vector<double>>;
    return b_.gather(real ? buffers_.reals : buffers_.words, tables_.offset(owner, use, make), index, size);
  }

  Value integer(std::int64_t value) { return b_.constant(value, {Element::I32, lanes_}); }
  Value real(double value) { return b_.constant(value, {Element::F64, lanes_}); }

  [[nodiscard]] Builder& builder() const { return b_; }
  [[nodiscard]] const Buffers& buffers() const { return buffers_; }
  [[nodiscard]] Tables& tables() const { return tables_; }

 private:
  Value truth(const Expr& expr);
  Value number(const Expr& expr);
  Value lookup_truth(const Expr& expr);
  /// The state of a node whose causes are all certain.
  Value highest_level(const NoisyMax& noisy);
  Value state_of_value(const Function& function);

  Builder& b_;
  const Buffers& buffers_;
  Tables& tables_;
  const Model& model_;
  int lanes_;
  std::function<Value(NodeId)> load_;
  std::unordered_map<std::uint32_t, Value> states_;
};

}  // namespace qbn::sampling
