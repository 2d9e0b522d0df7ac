// Learning a whole model from a raw table: the states of its nodes, its arcs and its numbers.
#pragma once

#include "compiler/infer/answers.h"
#include "compiler/learn/expectation.h"
#include "compiler/learn/structure/order_search.h"
#include "compiler/learn/structure/schema.h"

namespace qbn {

class ModelLearner {
 public:
  /// All must outlive it.
  ModelLearner(const RawTable& table, const Request& request, const FitOptions& options,
               const StructureOptions& structure, Answers& answers);

  bool lists_arcs = true;  ///< In the report, even if there is no bootstrap.

  /// The model as the text of a .qbn.
  std::string learn();
  /// Gives the figures of that model, and then cross-validates if that is asked for.
  void report();

 private:
  using Rows = std::vector<std::size_t>;
  struct Candidate {
    learn::Sample sample;  ///< All rows of the table, in the states of the network.
    Network network;
    bool is_classifier = false;
  };
  struct Arc {
    NodeId from;
    NodeId to;
    bool is_oriented;
    double strength = 0;
  };

  ModelLearner(const RawTable& table, const Request& request, const FitOptions& options,
               const StructureOptions& structure, Answers& answers, const Network& start);
  void read_arcs(std::span<const std::string> lists, std::string_view option, learn::Dag& dag) const;
  /// `share` is that of the time that is left.
  [[nodiscard]] learn::Search search_for(double share) const;
  [[nodiscard]] Candidate train(const Rows& rows, bool as_classifier, double share) const;
  [[nodiscard]] Candidate train_best(const Rows& rows, double share) const;
  /// Calls `use` with the rows outside each fold, and those in it.
  void for_each_fold(const Rows& rows, int folds, int used,
                     const std::function<void(const Rows&, const Rows&)>& use) const;
  void list_arcs();
  void bootstrap();
  void cross_validate();
  [[nodiscard]] std::string text() const;

  const RawTable& table_;
  const Request& request_;
  const FitOptions& options_;
  const StructureOptions& structure_;
  Answers& answers_;
  runtime::Deadline deadline_;
  learn::Resources resources_;
  learn::Schema schema_;
  learn::Arcs constraints_;
  Rows all_;
  Candidate model_;
  std::vector<Arc> arcs_;
};

}  // namespace qbn
