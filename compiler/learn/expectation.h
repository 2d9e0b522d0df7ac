// The E step: how often the data is expected to have used each cell that is being learnt.
#pragma once

#include <functional>

#include "compiler/front/data/cases.h"
#include "compiler/infer/elimination/machine.h"

namespace qbn::learn {

struct Counts {
  std::vector<double> cells;
  double log_likelihood = 0;  ///< Given the model's own evidence.
  /// Where each impossible row or sequence starts. Those add nothing above.
  std::vector<std::size_t> impossible;
  /// What the same number of cases would give on the model's own evidence alone. Empty if it has none.
  std::vector<double> given;
};

struct Resources {
  Engine engine = Engine::Auto;
  int threads = 1;
  double memory = 0;
  std::shared_ptr<elimination::Kernels> kernels;
};

/// Each call reads the network's present numbers. Its zeros may only grow. Sums are taken in fixed
/// blocks, so they do not depend on threads.
using Expectation = std::function<Counts()>;

/// Whether the model has an `observe` or a `weigh`.
bool has_own_evidence(const Network& network);

/// The network must outlive the result. `cells` is the length of the counts.
Expectation expect(const Network& network, std::size_t cells, const std::shared_ptr<const CaseTable>& data,
                   const Resources& resources);
/// Likewise, but the model's own evidence is part of each case, so nothing is `given`.
Expectation expect_jointly(const Network& network, std::size_t cells, const std::shared_ptr<const CaseTable>& data,
                           const Resources& resources);

}  // namespace qbn::learn
