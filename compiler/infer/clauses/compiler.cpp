#include "compiler/infer/clauses/compiler.h"

#include <cmath>

#include "compiler/infer/clauses/search.h"

namespace qbn::clauses {

Circuit Compiler::run(circuit::Meter& meter) {
  for (rounds_ = std::max<int>(rounds_, knob("R0", 0));; ++rounds_) {
    constexpr int last_round = 2;
    const double effort =
        (knob("E0", 3e5) + 30.0 * static_cast<double>(formula_.clauses.size())) * std::pow(knob("G", 8), rounds_);
    if (!tree_) {
      // A step that is cut short would leave the formula half changed.
      Formula simpler = formula_;
      simplify(simpler, steps_, effort, rounds_ > 0, meter);
      formula_ = std::move(simpler);
      double work = 0;
      for (std::uint64_t trial = 0; trial == 0 || (work < effort && trial < 30 && tree_->cost > 14); ++trial) {
        Decomposition found = decompose(formula_, trial, work);
        if (getenv("DBG")) fprintf(stderr, "%.1f ", found.cost);
        if (!tree_ || found.cost < tree_->cost) tree_ = std::move(found);
      }
      meter.add(work);
    }
    if (getenv("DBG"))
      fprintf(stderr, "round %d clock %.3f work %.3f width %zu\n", rounds_, clock() * 1e-6, meter.work * 1e-8,
              tree_->width);
    if (rounds_ >= knob("LAST", last_round)) return search(formula_, *tree_, meter);
    std::optional<Circuit> found;
    meter.allows(knob("SE", 5) * effort,
                 [&, &tree = *tree_](circuit::Meter& own) { found = search(formula_, tree, own); });
    if (found) return std::move(*found);
    tree_.reset();
  }
}

}  // namespace qbn::clauses
