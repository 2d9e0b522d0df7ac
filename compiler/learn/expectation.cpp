#include "compiler/learn/expectation.h"

#include <boost/unordered_map.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "compiler/infer/solver.h"
#include "compiler/infer/temporal/sweeper.h"
#include "runtime/parallel.h"

namespace qbn::learn {
namespace {

/// The counts of one block of the data. A few rows touch little of a large table, so they are listed
/// until there are so many that a place for every cell is cheaper.
class BlockCounts {
 public:
  explicit BlockCounts(std::size_t cells = 0) : size_(cells) {}

  double log_likelihood = 0;
  std::vector<std::size_t> impossible;

  void add(std::span<const std::int32_t> places, std::span<const double> values, double repeats) {
    constexpr std::size_t cells_for_an_entry = 8;
    if (cells_.empty() && (listed_.size() + places.size()) * cells_for_an_entry < size_) {
      for (std::size_t i = 0; i < places.size(); ++i) listed_.emplace_back(places[i], repeats * values[i]);
    } else {
      const std::span<double> all = cells();
      for (std::size_t i = 0; i < places.size(); ++i) all[places[i]] += repeats * values[i];
    }
  }

  std::span<double> cells() {
    cells_.resize(size_);
    return cells_;
  }

  void add_to(Counts& total) const {
    for (const auto& [place, count] : listed_) total.cells[place] += count;
    std::ranges::transform(cells_, total.cells, total.cells.begin(), std::plus{});
    total.log_likelihood += log_likelihood;
    total.impossible.insert(total.impossible.end(), impossible.begin(), impossible.end());
  }

 private:
  std::size_t size_;
  std::vector<std::pair<std::int32_t, double>> listed_;
  std::vector<double> cells_;
};

/// `prepare` sees the blocks in order, and `count` in parallel. Each also gets the block's slot.
Counts sum_blocks(std::size_t blocks, std::size_t cells, const Resources& resources,
                  const std::function<void(std::size_t block, std::size_t slot)>& prepare,
                  const std::function<void(std::size_t block, std::size_t slot, BlockCounts&)>& count) {
  Counts total{std::vector<double>(cells)};
  std::vector<std::pair<std::size_t, BlockCounts>> slots(runtime::Pipeline::slots_for(resources.threads));
  std::size_t next = 0;
  const auto begin = [&](std::size_t slot) {
    if (next == blocks) return false;

    slots[slot].first = next;
    prepare(next++, slot);
    return true;
  };
  const auto work = [&](std::size_t slot) { count(slots[slot].first, slot, slots[slot].second = BlockCounts(cells)); };
  runtime::Pipeline{begin, work, [&](std::size_t slot) { slots[slot].second.add_to(total); }}.run(resources.threads,
                                                                                                  slots.size());
  return total;
}

class CaseCounter {
 public:
  CaseCounter(const Network& network, std::size_t cells, const CaseTable& data, Resources resources)
      : network_(network), cells_(cells), resources_(std::move(resources)), columns_(data.nodes), sets_(data.sets) {
    // Equal rows are worked out once.
    boost::unordered_map<std::string_view, std::size_t, std::hash<std::string_view>> positions;
    for (std::size_t r = 0; r < data.rows; ++r) {
      if (weight_of(data, r) == 0) continue;
      const std::span<const State> row = data.row(r);
      const auto [entry, is_new] = positions.emplace(
          std::string_view(reinterpret_cast<const char*>(row.data()), row.size_bytes()), distinct_.size());
      if (is_new) distinct_.push_back({r, 0});
      if (is_new) states_.insert(states_.end(), row.begin(), row.end());
      distinct_[entry->second].repeats += weight_of(data, r);
    }
  }

  Counts count() {
    if (solver_) solver_->read_numbers_again();
    // EM seldom takes fewer rounds than this.
    constexpr double passes = 10;
    Solver& solver = solver_
                         ? *solver_
                         : solver_.emplace(network_, Solver::Options{.goal = Goal::Counts,
                                                                     .memory = resources_.memory / resources_.threads,
                                                                     .columns = columns_,
                                                                     .passes = passes,
                                                                     .kernels = resources_.kernels});
    std::vector<Batch> batches(runtime::Pipeline::slots_for(resources_.threads));
    const std::size_t rows = cells_ < 20'000 ? 512 : 64;
    const auto prepare = [&](std::size_t block, std::size_t slot) {
      const std::size_t left = distinct_.size() - block * rows;
      const std::size_t size = std::min(rows, left);
      batches[slot] = {std::span(states_).subspan(block * rows * columns_.size(), size * columns_.size()),
                       size,
                       block * rows,
                       static_cast<double>(left) / resources_.threads,
                       {},
                       &sets_};
      solver.assign(batches[slot], static_cast<double>(left));
    };
    const auto count = [&](std::size_t block, std::size_t slot, BlockCounts& counts) {
      solver.solve(batches[slot], [&](std::size_t row, const Result& result) {
        const auto [first, repeats] = distinct_[block * rows + row];
        if (result.impossible()) return counts.impossible.push_back(first);
        counts.log_likelihood += repeats * result.log_evidence;
        counts.add(result.places, result.values, repeats);
      });
    };
    return sum_blocks((distinct_.size() + rows - 1) / rows, cells_, resources_, prepare, count);
  }

 private:
  struct Distinct {
    std::size_t first;
    double repeats;
  };

  const Network& network_;
  std::size_t cells_;
  Resources resources_;
  std::vector<NodeId> columns_;
  StateSets sets_;
  std::optional<Solver> solver_;

  std::vector<Distinct> distinct_;
  std::vector<State> states_;
};

class SequenceCounter {
 public:
  /// A sequence has the weight of its first row.
  SequenceCounter(const Network& network, std::size_t cells, std::shared_ptr<const CaseTable> data, Resources resources)
      : cells_(cells),
        data_(std::move(data)),
        resources_(std::move(resources)),
        edges_(edges_of(*data_)),
        sweepers_([this, &network] {
          return std::make_unique<temporal::Sweeper>(
              temporal::Series{
                  network, temporal::Job::Counts, data_->nodes, {}, resources_.memory / resources_.threads},
              resources_.engine);
        }) {
    constexpr std::size_t steps_in_block = 8192;
    for (std::size_t i = 1; i < edges_.size(); ++i) {
      if (i + 1 == edges_.size() || !data_->weights.empty() || edges_[i] - edges_[blocks_.back()] >= steps_in_block)
        blocks_.push_back(i);
    }
  }

  Counts count() {
    for (const auto& sweeper : sweepers_.idle()) sweeper->read_numbers_again();
    const auto count = [&](std::size_t block, std::size_t, BlockCounts& counts) {
      const auto sweeper = sweepers_.borrow();
      sweeper->sets = &data_->sets;
      const std::size_t width = data_->nodes.size();
      for (std::size_t i = blocks_[block]; i < blocks_[block + 1]; ++i) {
        const std::size_t rows = edges_[i + 1] - edges_[i];
        const double evidence =
            sweeper->add_counts(std::span(data_->cells).subspan(edges_[i] * width, rows * width), rows, counts.cells());
        if (std::isfinite(evidence))
          counts.log_likelihood += evidence;
        else
          counts.impossible.push_back(edges_[i]);
      }
      if (data_->weights.empty()) return;
      // Each sequence is then a block.
      counts.log_likelihood *= data_->weights[edges_[block]];
      for (double& cell : counts.cells()) cell *= data_->weights[edges_[block]];
    };
    return sum_blocks(blocks_.size() - 1, cells_, resources_, [](std::size_t, std::size_t) {}, count);
  }

 private:
  std::size_t cells_;
  std::shared_ptr<const CaseTable> data_;
  Resources resources_;
  std::vector<std::size_t> edges_;
  std::vector<std::size_t> blocks_{0};  ///< The first sequence of each, and then the end.
  runtime::Pool<temporal::Sweeper> sweepers_;
};

/// The data with every cell blank. A case, or a sequence of each length, stands for all like it.
Expectation evidence_expectation(const Network& network, std::size_t cells, const CaseTable& data,
                                 const Resources& resources) {
  std::map<std::size_t, double> lengths;
  const std::vector<std::size_t> edges = edges_of(data);
  for (std::size_t i = 1; i < edges.size(); ++i) ++lengths[edges[i] - edges[i - 1]];
  if (!network.is_dynamic()) lengths = {{1, total_weight(data)}};
  auto blank = std::make_shared<CaseTable>();
  for (const auto& [length, count] : lengths) {
    blank->starts.push_back(blank->rows);
    blank->rows += length;
    blank->weights.resize(blank->rows, count);
  }
  return expect_jointly(network, cells, blank, resources);
}

}  // namespace

bool has_own_evidence(const Network& network) {
  const Network& slice = slice_of(network, 1);
  return !slice.observations.empty() || !slice.potentials.empty() || !network.observations.empty() ||
         !network.potentials.empty();
}

Expectation expect_jointly(const Network& network, std::size_t cells, const std::shared_ptr<const CaseTable>& data,
                           const Resources& resources) {
  if (!network.is_dynamic()) {
    return [counter = std::make_shared<CaseCounter>(network, cells, *data, resources)] { return counter->count(); };
  }
  return [counter = std::make_shared<SequenceCounter>(network, cells, data, resources)] { return counter->count(); };
}

Expectation expect(const Network& network, std::size_t cells, const std::shared_ptr<const CaseTable>& data,
                   const Resources& resources) {
  Expectation joint = expect_jointly(network, cells, data, resources);
  if (!has_own_evidence(network)) return joint;
  return [joint = std::move(joint), alone = evidence_expectation(network, cells, *data, resources)] {
    Counts counts = joint();
    Counts evidence = alone();
    counts.log_likelihood -= evidence.log_likelihood;
    counts.given = std::move(evidence.cells);
    return counts;
  };
}

}  // namespace qbn::learn
