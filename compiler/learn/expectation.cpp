#include "compiler/learn/expectation.h"

#include <boost/unordered_map.hpp>

#include <algorithm>
#include <cmath>
#include <functional>

#include "compiler/exact/batches.h"
#include "compiler/temporal/sweeper.h"
#include "runtime/parallel.h"

namespace qbn::learn {
namespace {

/// `prepare` sees the blocks in order, and `count` in parallel. Each also gets the block's slot.
Counts sum_blocks(std::size_t blocks, std::size_t cells, const Resources& resources,
                  const std::function<void(std::size_t block, std::size_t slot)>& prepare,
                  const std::function<void(std::size_t block, std::size_t slot, Counts&)>& count) {
  Counts total{std::vector<double>(cells)};
  std::vector<std::pair<std::size_t, Counts>> slots(runtime::Pipeline::slots_for(resources.threads));
  std::size_t next = 0;
  const auto begin = [&](std::size_t slot) {
    if (next == blocks) return false;

    slots[slot].first = next;
    prepare(next++, slot);
    return true;
  };
  const auto work = [&](std::size_t slot) {
    count(slots[slot].first, slot, slots[slot].second = {std::vector<double>(cells)});
  };
  runtime::Pipeline{begin, work, [&](std::size_t slot) { total.add(slots[slot].second); }}.run(resources.threads,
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
      const std::span<const State> row = data.row(r);
      const auto [entry, is_new] = positions.emplace(
          std::string_view(reinterpret_cast<const char*>(row.data()), row.size_bytes()), distinct_.size());
      if (is_new) distinct_.push_back({r, 0});
      if (is_new) states_.insert(states_.end(), row.begin(), row.end());
      ++distinct_[entry->second].repeats;
    }
  }

  Counts count() {
    exact::Task task(lower_to_factors(network_, Reading::Probabilities), exact::Goal::Counts, {});
    task.memory = resources_.memory / resources_.threads;
    const Propagator base(task.graph);
    exact::BatchPlanner planner(task, *resources_.kernels, base, columns_);
    runtime::Pool<exact::BatchSolver> solvers(
        [&] { return std::make_unique<exact::BatchSolver>(task, *resources_.kernels, base, columns_); });
    std::vector<exact::Batch> batches(runtime::Pipeline::slots_for(resources_.threads));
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
      planner.assign(batches[slot], static_cast<double>(left));
    };
    const auto count = [&](std::size_t block, std::size_t slot, Counts& counts) {
      solvers.borrow()->solve(batches[slot], [&](std::size_t row, const exact::Result& result) {
        const auto [first, repeats] = distinct_[block * rows + row];
        if (result.impossible()) return counts.impossible.push_back(first);
        counts.log_likelihood += repeats * result.log_evidence;
        for (std::size_t i = 0; i < result.places.size(); ++i)
          counts.cells[result.places[i]] += repeats * result.values[i];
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

  std::vector<Distinct> distinct_;
  std::vector<State> states_;
};

class SequenceCounter {
 public:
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
      if (i + 1 == edges_.size() || edges_[i] - edges_[blocks_.back()] >= steps_in_block) blocks_.push_back(i);
    }
  }

  Counts count() {
    for (const auto& sweeper : sweepers_.idle()) sweeper->read_numbers_again();
    const auto count = [&](std::size_t block, std::size_t, Counts& counts) {
      const auto sweeper = sweepers_.borrow();
      sweeper->sets = &data_->sets;
      const std::size_t width = data_->nodes.size();
      for (std::size_t i = blocks_[block]; i < blocks_[block + 1]; ++i) {
        const std::size_t rows = edges_[i + 1] - edges_[i];
        const double evidence =
            sweeper->add_counts(std::span(data_->cells).subspan(edges_[i] * width, rows * width), rows, counts.cells);
        if (std::isfinite(evidence))
          counts.log_likelihood += evidence;
        else
          counts.impossible.push_back(edges_[i]);
      }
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

}  // namespace

void Counts::add(const Counts& other) {
  std::ranges::transform(cells, other.cells, cells.begin(), std::plus{});
  log_likelihood += other.log_likelihood;
  impossible.insert(impossible.end(), other.impossible.begin(), other.impossible.end());
}

Expectation expect(const Network& network, std::size_t cells, std::shared_ptr<const CaseTable> data,
                   const Resources& resources) {
  if (!network.is_dynamic())
    return [counter = std::make_shared<CaseCounter>(network, cells, *data, resources)] { return counter->count(); };
  return [counter = std::make_shared<SequenceCounter>(network, cells, std::move(data), resources)] {
    return counter->count();
  };
}

}  // namespace qbn::learn
