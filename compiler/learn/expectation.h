// The E step: how often the data is expected to have used each cell that is being learnt.
#pragma once

#include <functional>

#include "compiler/data/cases.h"
#include "compiler/exact/machine.h"

namespace qbn::learn {

struct Counts {
  std::vector<double> cells;
  double log_likelihood = 0;
  /// Where each impossible row or sequence starts. Those add nothing above.
  std::vector<std::size_t> impossible;

  void add(const Counts& other);
};

struct Resources {
  Engine engine = Engine::Auto;
  int threads = 1;
  double memory = 0;
  std::shared_ptr<exact::Kernels> kernels;
};

/// Each call reads the network's present numbers. Its zeros may only grow. Sums are taken in fixed
/// blocks, so they do not depend on threads.
using Expectation = std::function<Counts()>;

/// The network must outlive the result. `cells` is the length of the counts.
Expectation expect(const Network& network, std::size_t cells, std::shared_ptr<const CaseTable> data,
                   const Resources& resources);

}  // namespace qbn::learn
