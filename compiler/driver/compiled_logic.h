// The CompiledQuery of a question that needs no numbers: one circuit, with a leaf for each state of the inputs.
#pragma once

#include "compiler/driver/question.h"
#include "compiler/driver/selection.h"
#include "compiler/infer/circuit/evaluator.h"
#include "compiler/infer/circuit/recount.h"
#include "runtime/parallel.h"

namespace qbn {

class CompiledLogic {
 public:
  /// For `count`, the outputs are the nodes to project on, or none. Both arguments must outlive it.
  CompiledLogic(const Network& network, Ask ask, const Ends& ends, double memory, Engine engine);

  [[nodiscard]] std::size_t output_size() const { return output_size_; }
  circuit::Count count(std::span<const State> cells);
  /// The cells go row after row. The logarithm is that of the count, or for `possible` 0 or minus infinity.
  void run(std::span<const State> cells, std::span<double> outputs, std::span<double> logarithms);

 private:
  struct Scratch {
    std::optional<circuit::Recounter> recounter;
    std::array<std::optional<circuit::Evaluator>, 2> evaluators;  ///< For one row, and for many.
    std::vector<Row> rows;
    std::vector<double> flows;
  };

  Ask ask_;
  const Ends& ends_;
  circuit::Circuit circuit_;
  circuit::Walks walks_;
  std::size_t output_size_ = 0;
  runtime::Pool<Scratch> scratch_{[] { return std::make_unique<Scratch>(); }};
};

}  // namespace qbn
