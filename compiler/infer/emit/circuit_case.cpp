#include <algorithm>

#include "compiler/infer/emit/case_forms.h"

namespace qbn::emitter {

using runtime::Element;

CaseCode write_circuit_case(const circuit::Circuit& circuit, std::span<const NodeId> columns,
                            std::span<const NodeId> targets) {
  constexpr double impossible = -std::numeric_limits<double>::infinity();
  const auto gates = static_cast<std::size_t>(circuit.size());
  CaseCode out{.log_constant = 0};
  Constants& constants = out.constants;
  constants.work_size = 2 * gates;
  // Each gate's value before any evidence. Only those of the leaves matter.
  constants.reals.assign(gates, 0);
  constants.reals[circuit::Circuit::never] = impossible;
  for (const circuit::Circuit::Weight& weight : circuit.weights) constants.reals[weight.gate] = weight.logarithm;
  const auto append = [&](const std::vector<std::int32_t>& more) {
    constants.words.insert(constants.words.end(), more.begin(), more.end());
    return constants.words.size() - more.size();
  };
  // For each node: the leaf of its first state, and its number of states.
  const auto append_leaves = [&](std::span<const NodeId> nodes) {
    std::vector<std::int32_t> words;
    for (const NodeId node : nodes)
      words.insert(words.end(), {circuit.literal(static_cast<Variable>(node), 0), circuit.sizes[node]});
    return append(words);
  };
  const std::size_t inputs = append_leaves(columns);
  const std::size_t outputs = append_leaves(targets);
  for (const NodeId target : targets) out.value_size += circuit.sizes[target];

  runtime::Builder b;
  const auto [words, reals, work, cells, values] = declare_case_buffers(b);
  const std::size_t forward = circuit::define_walk(b, circuit::Semiring::Sum, 1,
                                                   {{words, append(circuit.kinds)},
                                                    {words, append(circuit.starts)},
                                                    {words, append(circuit.children)},
                                                    {work, 0},
                                                    {work, gates}});
  const auto real = [&](double value) { return b.constant(value, {Element::F64, 1}); };
  const auto each_state = [&](std::size_t list, Value node, const std::function<void(Value state, Value leaf)>& body) {
    const Value first = b.load(words, node * 2, list);
    b.loop(0, b.load(words, node * 2, list + 1), 1, [&](Value state) { body(state, first + state); });
  };
  b.define("case", [&] {
    b.loop(0, gates, 1, [&](Value gate) {
      b.store(work, gate, 0, b.load(reals, gate, 0));
      b.store(work, gate, gates, real(0));
    });
    b.loop(0, columns.size(), 1, [&](Value column) {
      const Value given = b.load(cells, column, 0);
      each_state(inputs, column, [&](Value state, Value leaf) {
        b.store(work, 0, leaf, select((given < 0) | equal(given, state), real(0), impossible));
      });
    });
    b.call(forward, {circuit.root + 1});
    b.store(values, 0, 0, b.load(work, 0, circuit.root));
    b.store(work, gates, circuit.root, real(1));
    b.call(forward + 1, {circuit.root + 1});
    const Value next = b.variable(b.constant(1, {Element::I64, 1}));
    b.loop(0, targets.size(), 1, [&](Value target) {
      // Dividing by their sum makes certainty exactly 1.
      const Value total = b.variable(real(0));
      each_state(outputs, target, [&](Value, Value leaf) { b.assign(total, total + b.load(work, gates, leaf)); });
      each_state(outputs, target, [&](Value, Value leaf) {
        b.store(values, next, 0, b.load(work, gates, leaf) / total);
        b.assign(next, next + 1);
      });
    });
  });
  out.program = b.finish();
  return out;
}

}  // namespace qbn::emitter
