#include "compiler/driver/compiled_logic.h"

#include <algorithm>
#include <cmath>

#include "compiler/infer/possibilities.h"

namespace qbn {
namespace {

circuit::Circuit circuit_for(const Network& network, Ask ask, const Ends& ends, double memory) {
  circuit::Order order{ask == Ask::Count ? ends.outputs : std::span<const NodeId>{}, ends.inputs};
  if (ask == Ask::Possible) order.shown.insert(order.shown.end(), ends.outputs.begin(), ends.outputs.end());
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): with this need, it has one or throws.
  return *settle(network, order, Need::Circuit, memory).circuit;
}

double logarithm_of(const circuit::Count& count) {
  if (count.is_zero()) return -HUGE_VAL;
  const unsigned dropped = std::max<unsigned>(msb(count), 60) - 60;
  return std::log(static_cast<double>(count >> dropped)) + dropped * std::log(2.0);
}

}  // namespace

CompiledLogic::CompiledLogic(const Network& network, Ask ask, const Ends& ends, double memory, Engine engine)
    : ask_(ask), ends_(ends), circuit_(circuit_for(network, ask, ends, memory)), walks_(engine) {
  for (const NodeId node : ends.outputs) output_size_ += ask == Ask::Possible ? network.nodes[node].states() : 0;
}

circuit::Count CompiledLogic::count(std::span<const State> cells) {
  if (ask_ != Ask::Count) wrong_call("this query was not compiled for count");
  const auto own = scratch_.borrow();
  std::optional<circuit::Recounter>& recounter = own->recounter;
  return (recounter ? *recounter : recounter.emplace(circuit_)).count({ends_.inputs, cells});
}

void CompiledLogic::run(std::span<const State> cells, std::span<double> outputs, std::span<double> logarithms) {
  const auto cells_of = [&](std::size_t row) { return cells.subspan(row * ends_.inputs.size(), ends_.inputs.size()); };
  if (ask_ == Ask::Count) {
    for (std::size_t row = 0; row < logarithms.size(); ++row) logarithms[row] = logarithm_of(count(cells_of(row)));
    return;
  }
  const auto own = scratch_.borrow();
  const bool many_rows = logarithms.size() > 1;
  std::optional<circuit::Evaluator>& held = own->evaluators.at(many_rows ? 1 : 0);
  circuit::Evaluator& evaluator = held ? *held : held.emplace(circuit_, circuit::Semiring::Possible, many_rows, walks_);
  for (std::size_t row = 0; row < logarithms.size();) {
    own->rows.clear();
    while (std::ssize(own->rows) < evaluator.lanes() && row + own->rows.size() < logarithms.size())
      own->rows.push_back({ends_.inputs, cells_of(row + own->rows.size())});
    evaluator.run(own->rows, true, static_cast<double>(logarithms.size() - row));
    for (int lane = 0; lane < std::ssize(own->rows); ++lane, ++row) {
      const bool is_possible = evaluator.value<std::int64_t>(circuit_.root, lane) != 0;
      logarithms[row] = is_possible ? 0 : -HUGE_VAL;
      evaluator.read_flows(ends_.outputs, lane, own->flows);
      std::ranges::transform(own->flows, outputs.data() + row * output_size_,
                             [&](double flow) { return is_possible ? flow : std::nan(""); });
    }
  }
}

}  // namespace qbn
