// Filters that put each step to the solver, where no Program for a step would fit. They run in constant memory.
#pragma once

#include "compiler/infer/solver.h"
#include "compiler/infer/temporal/step_program.h"

namespace qbn::temporal {

/// A step's answer.
struct Filtered {
  double log_evidence = 0;  ///< So far; minus infinity if it is impossible.
  std::vector<double> marginals;
  /// From particles.
  std::vector<double> errors;
  double log_evidence_error = 0;
  double effective_samples = 0;
};

class Stepwise {
 public:
  Stepwise() = default;
  Stepwise(const Stepwise&) = delete;
  Stepwise& operator=(const Stepwise&) = delete;
  virtual ~Stepwise() = default;

  virtual void restart() = 0;
  /// The row has the Series' columns. The Series has no findings on single steps.
  virtual const Filtered& step(Row row) = 0;
};

/// Exact. It keeps a table for each independent group, and the solver joins them only for the step's own answer. It
/// serves outputs that read many groups, and sparse tables.
class GroupFilter final : public Stepwise {
 public:
  GroupFilter(const Series& series, const std::vector<std::vector<NodeId>>& groups, Engine engine);
  /// Whether it is the better way.
  static bool suits(const Series& series);

  void restart() override { is_first_ = true; }
  const Filtered& step(Row row) override;
  /// In place of the steps so far: for each group, a weight for each combination of its nodes.
  void believe(std::vector<std::vector<double>> beliefs);

 private:
  struct Slice {
    Network network;
    Solver::Options options;
    std::vector<std::size_t> firsts;  ///< Of each group's belief among the marginals.
  };

  std::array<Slice, 2> slices_;
  std::vector<std::size_t> sizes_;  ///< By group.
  std::size_t value_count_ = 0;
  bool is_first_ = true;
  Filtered answer_;
};

struct ParticlePlan {
  std::uint64_t samples;
  std::optional<double> seconds;  ///< For each step. The samples then follow from that.
  std::uint64_t seed;
  Engine engine;
};

/// Sequential Monte Carlo. Each particle is a row for the solver, which says how well it explains the step, and then
/// draws the successors of those that are resampled from their exact posterior. Errors come from islands that never
/// mix.
std::unique_ptr<Stepwise> make_particle_filter(const Series& series, const ParticlePlan& plan);

}  // namespace qbn::temporal
