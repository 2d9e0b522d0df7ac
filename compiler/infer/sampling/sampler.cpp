#include "compiler/infer/sampling/sampler.h"

#include <algorithm>

#include "runtime/random.h"

namespace qbn::sampling {

void Sampler::set_up(Workspace& workspace) const {
  workspace.states.resize(column_of(model.fixed.size() + 2));
  for (std::size_t node = 0; node < model.fixed.size(); ++node) {
    std::fill_n(&workspace.states[column_of(node)], batch_size, std::max(model.fixed[node], 0));
  }
  workspace.weights.resize(WeightSlots);
  workspace.carried.random.resize(runtime::stream_words * batch_size);
}

void Sampler::give(Workspace& workspace, NodeId node, State state) const {
  std::fill_n(&workspace.states[column_of(node)], batch_size, state);
  if (chain_lanes > 0) std::fill_n(&workspace.carried.chain[node * chain_lanes], chain_lanes, state);
}

void Sampler::call(const Code& code, std::size_t entry, Workspace& workspace, int lanes_in_use) const {
  auto& [carried, states, weights, sums, caller] = workspace;
  code.call(caller, entry,
            {tables.words.data(), tables.reals.data(), carried.random.data(), states.data(), weights.data(),
             sums.data(), carried.chain.data(), carried.memory.data()},
            {lanes_in_use});
}

}  // namespace qbn::sampling
