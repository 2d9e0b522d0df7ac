// A cycle visits each neuron once. It first moves h of its present state towards the sum of its
// children's last error signals, and then draws z' with probability proportional to
// exp(beta (ln(P + epsilon) + h)). A free neuron takes z'; a fixed one signals -1 if z' differs from
// its state. The cycle is a sample if no neuron signalled.
#include "compiler/infer/sampling/neural.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/infer/sampling/draw.h"
#include "compiler/infer/sampling/softmax.h"
#include "runtime/math.h"

namespace qbn::sampling {
namespace {

constexpr int random_lanes = 16;

class NeuralSampler final : public Sampler {
 public:
  NeuralSampler(Model made, NeuralParameters parameters, int chains)
      : Sampler(std::move(made)),
        parameters_(parameters),
        order_(model.network.order),
        forms_(forms_of(model)),
        neurons_(forms_.size()) {
    chain_lanes = chains == 1 ? 1 : chains <= 8 ? 8 : 16;
    native_speedup = 12;
    State most_states = 1;
    for (const NodeId id : order_) {
      most_states = std::max(most_states, states_of(id));
      if (!model.is_fixed(id)) continue;
      neurons_[id].signal = reserve(1);
      for (const NodeId parent : model.network.nodes[id].parents) neurons_[parent].fixed_children.push_back(id);
    }
    const std::size_t zeros = reserve(most_states);
    for (const NodeId id : order_)
      neurons_[id].h = neurons_[id].fixed_children.empty() ? zeros : reserve(states_of(id));
    scratch_ = reserve(most_states + 16);
    uniform_count_ = runtime::round_up(order_.size() * (chain_lanes + (parameters.random_order ? 1 : 0)), random_lanes);
    uniforms_ = std::exchange(memory_size_, memory_size_ + uniform_count_);
  }

  void start_chains(Workspace::Carried& carried) const override {
    carried.memory.assign(memory_size_, 0);
    carried.chain.assign(turns() + order_.size(), 0);
    std::iota(carried.chain.begin() + static_cast<std::ptrdiff_t>(turns()), carried.chain.end(), 0);
  }

  void write_draw(Builder& b, const Buffers& buffers, int /*lanes*/) override {
    exception_functions_.clear();
    const auto frame = [&](const std::function<void(Cycle&)>& write_neurons) {
      const auto load = [&](NodeId node) { return b.load(buffers.chain, 0, node * chain_lanes, chain_lanes); };
      const Value at = b.argument(0);
      Cycle cycle{
          {b, buffers, tables, model, chain_lanes, load}, at, b.load(buffers.weights, at, LogWeights, chain_lanes)};
      write_neurons(cycle);
      b.store(buffers.weights, at, LogWeights, cycle.log_weight);
    };
    const auto write_neuron = [&](Cycle& cycle, std::size_t position) { update(cycle, position); };
    std::vector<std::size_t> pieces;
    if (!parameters_.random_order) pieces = write_in_pieces<Cycle>(b, "neurons", order_.size(), frame, write_neuron);
    for (std::size_t i = 0; i < order_.size() && parameters_.random_order; ++i) {
      pieces.push_back(b.define("neuron" + std::to_string(i), [&] { frame([&](Cycle& cycle) { update(cycle, i); }); }));
    }
    b.define("draw", [&] {
      const Value in_use = b.iota(chain_lanes) < convert(b.argument(0), Element::I32);
      const Value fresh = select(in_use, b.constant(0, {Element::F64, chain_lanes}), minus_infinity);
      b.loop(0, batch_size, chain_lanes, [&](Value at) {
        // Even a single chain gets its random numbers by the vector.
        b.loop(0, uniform_count_, random_lanes, [&](Value i) {
          runtime::RandomLanes random(b, buffers.random, batch_size, 0, random_lanes);
          b.store(buffers.memory, i + uniforms_, 0, random.uniform());
          random.save();
        });
        b.store(buffers.weights, at, LogWeights, fresh);
        if (parameters_.random_order) return visit_at_random(b, buffers, pieces, at);
        for (const std::size_t piece : pieces) b.call(piece, {at});
      });
    });
  }

 private:
  struct Neuron {
    std::vector<NodeId> fixed_children;
    std::size_t h = 0;  ///< A place in `memory`, like `signal`.
    std::size_t signal = 0;
  };

  struct Cycle {
    NodeCode code;
    Value at;
    Value log_weight;
  };

  [[nodiscard]] State states_of(NodeId node) const { return model.network.nodes[node].states(); }
  // After the nodes' states, `chain` has a spare state and then the order of the neurons' turns.
  [[nodiscard]] std::size_t spare() const { return forms_.size() * chain_lanes; }
  [[nodiscard]] std::size_t turns() const { return spare() + chain_lanes; }
  std::size_t reserve(State states) {
    return std::exchange(memory_size_, memory_size_ + padded_states(states, chain_lanes));
  }
  [[nodiscard]] double prediction(double probability) const { return std::log(probability + parameters_.epsilon); }

  // Fisher and Yates's shuffle, visiting each neuron as it is picked.
  void visit_at_random(Builder& b, const Buffers& buffers, std::span<const std::size_t> functions, Value at) const {
    const std::function<void(Value, std::size_t, std::size_t)> dispatch = [&](Value picked, std::size_t low,
                                                                              std::size_t high) {
      if (high - low == 1) return b.call(functions[low], {at});
      const std::size_t middle = (low + high) / 2;
      b.when(picked < middle, [&] { dispatch(picked, low, middle); });
      b.when(middle <= picked, [&] { dispatch(picked, middle, high); });
    };
    b.loop(b.constant(0, {Element::I32, 1}), order_.size(), 1, [&](Value turn) {
      const Value uniform = b.load(buffers.memory, uniforms_ + order_.size() * chain_lanes, turn);
      const Value other = turn + convert(uniform * convert(order_.size() - turn, Element::F64), Element::I32);
      const Value picked = b.load(buffers.chain, turns(), other);
      b.store(buffers.chain, turns(), other, b.load(buffers.chain, turns(), turn));
      b.store(buffers.chain, turns(), turn, picked);
      dispatch(picked, 0, functions.size());
    });
  }

  void update(Cycle& cycle, std::size_t position) {
    const NodeId node = order_[position];
    Builder& b = cycle.code.builder();
    const Buffers& buffers = cycle.code.buffers();
    if (!neurons_[node].fixed_children.empty()) average_errors(cycle.code, node);
    const Value drawn = draw(cycle.code, node, uniforms_ + position * chain_lanes);
    if (model.is_fixed(node)) {
      const Value agrees = equal(drawn, cycle.code.state(node));
      b.store(buffers.memory, neurons_[node].signal, 0, select(agrees, cycle.code.real(0), -1.0));
      cycle.log_weight = select(agrees, cycle.log_weight, minus_infinity);
    } else {
      cycle.code.set_state(node, drawn);
      b.store(buffers.chain, 0, node * chain_lanes, drawn);
      b.store(buffers.states, cycle.at, column_of(node), drawn);
    }
  }

  /// Equation 4, which changes one state's h.
  void average_errors(NodeCode& code, NodeId node) const {
    Builder& b = code.builder();
    const Buffer memory = code.buffers().memory;
    const Neuron& neuron = neurons_[node];
    Value errors;
    for (const NodeId child : neuron.fixed_children) {
      const Value signal = b.load(memory, neurons_[child].signal, 0, chain_lanes);
      errors = errors.valid() ? errors + signal : signal;
    }
    const Value place = chain_lanes == 1 ? code.state(node) : code.state(node) * chain_lanes + b.iota(chain_lanes);
    b.scatter(memory, neuron.h, place,
              fma(b.gather(memory, neuron.h, place), parameters_.gamma, errors * (1 - parameters_.gamma)));
  }

  [[nodiscard]] Softmax softmax(NodeCode& code, State states, runtime::Operand h,
                                std::function<Value(const Tile&)> predict) const {
    return {
        states, code.buffers().memory, scratch_, [&code, h, predict = std::move(predict), this](const Tile& tile) {
          return (predict(tile) + code.builder().load(code.buffers().memory, h, tile.place, tile.states.type.lanes)) *
                 parameters_.beta;
        }};
  }

  Value draw(NodeCode& code, NodeId node, std::size_t random) {
    const Form& form = forms_[node];
    if (form.kind == Form::Kind::Certain) return draw_nearly_certain(code, node, random);
    const Value uniform = code.builder().load(code.buffers().memory, random, 0, chain_lanes);
    // With no fixed child h stays 0, and the softmax of each row can be taken in advance.
    if (form.kind == Form::Kind::Rows && neurons_[node].fixed_children.empty()) {
      return DrawTable(tables, &form, tempered(form.probabilities, states_of(node)), states_of(node))
          .draw(code, code.row(node, form), uniform);
    }
    return draw_softmax(softmax(code, states_of(node), neurons_[node].h, predictions(code, node)), uniform);
  }

  // All states but one have only epsilon, and h lies between 0 and minus the number of fixed
  // children. That bounds the chance of any exception, so a uniform number above the bound settles
  // the draw with no softmax at all. The distribution is exactly the same.
  Value draw_nearly_certain(NodeCode& code, NodeId node, std::size_t random) {
    Builder& b = code.builder();
    const Buffers& buffers = code.buffers();
    const Neuron& neuron = neurons_[node];
    const State states = states_of(node);
    const auto lowest_h = -static_cast<double>(neuron.fixed_children.size());
    const double bound =
        std::exp(std::log(states - 1.0) + parameters_.beta * (prediction(0) - prediction(1) - lowest_h));
    const auto [function, is_new] = exception_functions_.try_emplace(states);
    if (is_new) {
      function->second = b.define("exception" + std::to_string(states), [&] {
        const Value expected = b.load(buffers.chain, spare(), 0, chain_lanes);
        const auto predict = [&](const Tile& tile) {
          return select(equal(tile.states, expected), code.real(prediction(1)), prediction(0));
        };
        b.store(buffers.chain, spare(), 0,
                draw_softmax(softmax(code, states, b.argument(0), predict),
                             b.load(buffers.memory, b.argument(1), 0, chain_lanes), expected));
      });
    }
    const Value drawn = b.variable(code.certain_state(node, forms_[node]));
    b.when(fold_min(b.load(buffers.memory, random, 0, chain_lanes)) < bound, [&, exception = function->second] {
      b.store(buffers.chain, spare(), 0, drawn);
      b.call(exception, {neuron.h, random});
      b.assign(drawn, b.load(buffers.chain, spare(), 0, chain_lanes));
    });
    return drawn;
  }

  [[nodiscard]] std::vector<double> tempered(std::vector<double> rows, State states) const {
    for (std::size_t first = 0; first < rows.size(); first += states) {
      const std::span row = std::span(rows).subspan(first, states);
      const double largest = prediction(std::ranges::max(row));
      for (double& p : row) p = std::exp(parameters_.beta * (prediction(p) - largest));
      const double total = std::accumulate(row.begin(), row.end(), 0.0);
      for (double& p : row) p /= total;
    }
    return rows;
  }

  /// F of equation 3, tile by tile.
  std::function<Value(const Tile&)> predictions(NodeCode& code, NodeId node) {
    const Form& form = forms_[node];
    const State states = states_of(node);
    if (form.kind == Form::Kind::Noisy) {
      return [this, by_state = code.noisy_probabilities(node)](const Tile& tile) {
        Value probability = by_state[0];
        for (std::size_t s = 1; s < by_state.size(); ++s)
          probability = select(equal(tile.states, s), by_state[s], probability);
        return runtime::log(probability + parameters_.epsilon);
      };
    }
    // One chain reads along a row, and many chains down a state's column.
    const std::size_t row_stride = chain_lanes == 1 ? padded_states(states) : 1;
    const std::size_t state_stride = chain_lanes == 1 ? 1 : runtime::round_up(form.rows, runtime::table_padding);
    const std::size_t table = tables.offset(&form, Tables::Use::Potentials, [&] {
      std::vector<double> logs(std::max(form.rows * row_stride, states * state_stride));
      for (std::size_t cell = 0; cell < form.probabilities.size(); ++cell) {
        logs[cell / states * row_stride + cell % states * state_stride] = prediction(form.probabilities[cell]);
      }
      return logs;
    });
    return [=, &code, &form, this, row = code.row(node, form)](const Tile& tile) {
      Builder& b = code.builder();
      if (chain_lanes == 1) return b.load(code.buffers().reals, table, row * row_stride + tile.first, tile_lanes(1));
      return b.gather(code.buffers().reals, convert(tile.first, Element::I64) * state_stride + table, row, form.rows);
    };
  }

  NeuralParameters parameters_;
  const std::vector<NodeId>& order_;
  std::vector<Form> forms_;
  std::vector<Neuron> neurons_;
  std::map<State, std::size_t> exception_functions_;  ///< By number of states.
  std::size_t memory_size_ = 0;
  std::size_t scratch_ = 0;
  std::size_t uniforms_ = 0;
  std::size_t uniform_count_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> make_neural_sampler(Model model, NeuralParameters parameters, int chains) {
  return std::make_unique<NeuralSampler>(std::move(model), parameters, chains);
}

}  // namespace qbn::sampling
