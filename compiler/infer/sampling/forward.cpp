#include "compiler/infer/sampling/forward.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "runtime/math.h"

namespace qbn::sampling {

ForwardSampler::ForwardSampler(Model made, std::span<const NodeId> targets, bool weighs)
    : Sampler(std::move(made)), forms_(forms_of(model)) {
  weighted = weighs && (model.has_evidence() || !model.corrections.empty());
  std::vector<NodeId> wanted(targets.begin(), targets.end());
  std::ranges::copy_if(model.network.order, std::back_inserter(wanted),
                       [&](NodeId node) { return model.is_fixed(node); });
  if (!model.corrections.empty()) wanted = model.network.order;
  const std::vector<bool> relevant = relevant_nodes(model.network, wanted);
  std::ranges::copy_if(model.network.order, std::back_inserter(order_), [&](NodeId node) { return relevant[node]; });
}

Value ForwardSampler::draw(Attempts& attempts, NodeId node) {
  const Form& form = forms_[node];
  NodeCode& code = attempts.code;
  if (form.kind == Form::Kind::Certain) return code.certain_state(node, form);
  if (form.kind == Form::Kind::Noisy) return draw_from(code.noisy_probabilities(node), attempts.random);
  const DrawTable table(tables, &form, form.probabilities, model.network.nodes[node].states());
  return table.draw(code, code.row(node, form), table.is_fine() ? attempts.random.uniform() : attempts.random.bits());
}

Value ForwardSampler::log_likelihood(NodeCode& code, NodeId node) {
  const Form& form = forms_[node];
  const State state = model.fixed[node];
  if (form.kind == Form::Kind::Certain)
    return select(equal(code.certain_state(node, form), state), code.real(0), minus_infinity);
  if (form.kind == Form::Kind::Noisy) return code.noisy_log_probability(node, state);
  return code.look_up(&form, Tables::Use::LogLikelihood, form.rows, code.row(node, form), [&] {
    std::vector<double> logs(form.rows);
    for (std::size_t row = 0; row < form.rows; ++row) {
      logs[row] = std::log(form.probabilities[row * model.network.nodes[node].states() + state]);
    }
    return logs;
  });
}

void ForwardSampler::correct(Attempts& attempts, NodeId node) const {
  NodeCode& code = attempts.code;
  const auto value_of = [&](const LogTerm& term) {
    return code.look_up(&term, Tables::Use::LogLikelihood, term.logs.size(), code.combination(term.scope),
                        [&] { return term.logs; });
  };
  for (const LogTerm& term : model.corrections[node]) attempts.log_weight = attempts.log_weight + value_of(term);
  if (!model.guard) return;
  if (const std::optional<LogTerm>& ratio = model.guard->ratios[node])
    attempts.log_ratio = attempts.log_ratio + value_of(*ratio);
  if (node != order_.back()) return;
  const Value top = max(attempts.log_ratio, 0.0);
  const double share = model.guard->share;
  const Value mixture = (1 - share) * runtime::exp(0.0 - top) + share * runtime::exp(attempts.log_ratio - top);
  attempts.log_weight = attempts.log_weight - (top + runtime::log(mixture));
}

void ForwardSampler::write_draw(Builder& b, const Buffers& buffers, int lanes) {
  Value at;
  bool first_piece = true;
  const auto frame = [&](const std::function<void(Attempts&)>& write_nodes) {
    b.loop(0, batch_size, lanes, [&](Value counter) {
      at = counter;
      const auto load = [&](NodeId node) { return b.load(buffers.states, at, column_of(node), lanes); };
      Attempts attempts{{b, buffers, tables, model, lanes, load}, {b, buffers.random, batch_size, at, lanes}};
      const auto so_far = [&](WeightSlot slot) {
        return first_piece ? attempts.code.real(0) : b.load(buffers.weights, at, slot, lanes);
      };
      attempts.log_weight = so_far(LogWeights);
      if (model.guard) attempts.log_ratio = so_far(LogRatios);
      first_piece = false;
      write_nodes(attempts);
      attempts.random.save();
      b.store(buffers.weights, at, LogWeights, attempts.log_weight);
      if (model.guard) b.store(buffers.weights, at, LogRatios, attempts.log_ratio);
    });
  };
  const auto write_node = [&](Attempts& attempts, std::size_t position) {
    const NodeId node = order_[position];
    if (!model.is_fixed(node)) {
      const Value state = draw(attempts, node);
      attempts.code.set_state(node, state);
      b.store(buffers.states, at, column_of(node), state);
      if (!model.corrections.empty()) correct(attempts, node);
    } else if (weighted) {
      attempts.log_weight = attempts.log_weight + log_likelihood(attempts.code, node);
    } else {
      attempts.log_weight =
          select(equal(draw(attempts, node), attempts.code.state(node)), attempts.log_weight, minus_infinity);
    }
  };
  const auto pieces = write_in_pieces<Attempts>(b, "nodes", order_.size(), frame, write_node);
  b.define("draw", [&] {
    for (const std::size_t piece : pieces) b.call(piece);
  });
}

}  // namespace qbn::sampling
