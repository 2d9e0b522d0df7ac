#include "compiler/learn/structure/family_scores.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace qbn::learn {
namespace {

using Word = std::uint64_t;
constexpr std::size_t word_bits = 64;

#ifdef __x86_64__
#define QBN_COUNTS_BITS [[gnu::target_clones("popcnt", "default")]]
#else
#define QBN_COUNTS_BITS
#endif

QBN_COUNTS_BITS std::size_t count_common(const Word* a, const Word* b, std::size_t words) {
  std::size_t count = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < words; ++i) count += std::popcount(a[i] & b[i]);
  return count;
}

/// Also returns their number.
QBN_COUNTS_BITS std::size_t intersect(const Word* a, const Word* b, Word* common, std::size_t words) {
  std::size_t count = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < words; ++i) count += std::popcount(common[i] = a[i] & b[i]);
  return count;
}

}  // namespace

/// Walks the combinations of the parents that some row has, and adds up the log-likelihoods.
class FamilyScores::Counter {
 public:
  Counter(const FamilyScores& scores, NodeId child, std::span<const NodeId> parents, std::span<const NodeId> candidates)
      : log_likelihoods(candidates.size()),
        scores_(scores),
        sample_(scores.sample_),
        child_(child),
        parents_(parents),
        candidates_(candidates),
        words_(scores.words_),
        masks_((parents.size() + 2) * words_, ~Word{0}) {
    std::size_t cells = 0;
    for (const NodeId candidate : candidates) cells += scores.arity(candidate);
    counts_.resize(cells);
    totals_.resize(cells);
    visit(0);
  }

  double without = 0;                   ///< With no candidate.
  std::vector<double> log_likelihoods;  ///< By candidate.

 private:
  [[nodiscard]] Word* mask(std::size_t depth) { return masks_.data() + depth * words_; }

  void visit(std::size_t depth) {
    if (depth == parents_.size()) return add_combination(mask(depth), mask(depth + 1));
    for (std::size_t state = 0; state < scores_.arity(parents_[depth]); ++state) {
      // A single row is predicted without fault, and adds nothing.
      if (intersect(mask(depth), scores_.rows_in(parents_[depth], state), mask(depth + 1), words_) > 1)
        visit(depth + 1);
    }
  }

  void add_combination(const Word* rows, Word* cell) {
    std::ranges::fill(totals_, 0);
    double total = 0;
    for (State state = 0; state < sample_.columns[child_].blank(); ++state) {
      const std::size_t size = intersect(rows, scores_.rows_in(child_, state), cell, words_);
      if (size == 0) continue;
      const double weight = count_cell(cell, size);
      total += weight;
      without += scores_.n_log_n(weight);
      add_terms(counts_, 1);
      std::ranges::transform(totals_, counts_, totals_.begin(), std::plus{});
    }
    without -= scores_.n_log_n(total);
    add_terms(totals_, -1);
  }

  void add_terms(std::span<const double> counts, double sign) {
    for (std::size_t i = 0, place = 0; i < candidates_.size(); ++i) {
      double sum = 0;
      for (std::size_t state = scores_.arity(candidates_[i]); state-- > 0;) sum += scores_.n_log_n(counts[place++]);
      log_likelihoods[i] += sign * sum;
    }
  }

  /// Counts the states of each candidate in these rows, and returns their weight.
  double count_cell(const Word* cell, std::size_t size) {
    listed_.clear();
    auto weight = static_cast<double>(size);
    if (!sample_.weights.empty()) {
      weight = 0;
      for (const std::uint32_t row : list(cell)) weight += sample_.weights[row];
    }
    double* counts = counts_.data();
    for (const NodeId candidate : candidates_) {
      const std::size_t arity = scores_.arity(candidate);
      constexpr std::size_t words_for_a_row = 5;  // Which take about the same time.
      if (sample_.weights.empty() && (arity - 1) * words_ <= size * words_for_a_row) {
        for (std::size_t state = 1; state < arity; ++state)
          counts[state] = static_cast<double>(count_common(cell, scores_.rows_in(candidate, state), words_));
        counts[0] = weight - std::accumulate(counts + 1, counts + arity, 0.0);
      } else {
        count_listed(list(cell), sample_.columns[candidate].cells.data(), {counts, arity});
      }
      counts += arity;
    }
    return weight;
  }

  void count_listed(std::span<const std::uint32_t> rows, const std::uint8_t* cells, std::span<double> counts) {
    if (!sample_.weights.empty()) {
      std::ranges::fill(counts, 0);
      for (const std::uint32_t row : rows) counts[cells[row]] += sample_.weights[row];
      return;
    }
    std::fill_n(tally_.begin(), counts.size(), 0);
    for (const std::uint32_t row : rows) ++tally_[cells[row]];
    std::copy_n(tally_.begin(), counts.size(), counts.begin());
  }

  std::span<const std::uint32_t> list(const Word* cell) {
    for (std::size_t i = listed_.empty() ? 0 : words_; i < words_; ++i) {
      for (Word rest = cell[i]; rest != 0; rest &= rest - 1) listed_.push_back(i * word_bits + std::countr_zero(rest));
    }
    return listed_;
  }

  const FamilyScores& scores_;
  const Sample& sample_;
  NodeId child_;
  std::span<const NodeId> parents_;
  std::span<const NodeId> candidates_;
  std::size_t words_;
  std::vector<Word> masks_;     ///< The rows that agree with the states chosen so far, at each depth.
  std::vector<double> counts_;  ///< By candidate and its state, for one state of the child,
  std::vector<double> totals_;  ///< and for all.
  std::vector<std::uint32_t> listed_;
  std::array<std::uint32_t, Sample::most_states + 1> tally_{};
};

FamilyScores::FamilyScores(const Sample& sample)
    : sample_(sample),
      words_((sample.rows() + word_bits - 1) / word_bits),
      parameter_cost_(std::log(std::max(sample.total_weight(), 2.0)) / 2) {
  for (const Sample::Column& column : sample.columns) {
    arities_.push_back(column.blank() + (column.has_blanks() ? 1 : 0));
    Word* bits = bits_.emplace_back(arities_.back() * words_).data();
    const std::size_t words = words_;
    for (std::size_t row = 0; const std::uint8_t cell : column.cells) {
      bits[cell * words + row / word_bits] |= Word{1} << row % word_bits;
      ++row;
    }
  }
  constexpr std::size_t most_listed = 1U << 15U;
  std::vector<double> table(sample.weights.empty() ? std::min(sample.rows() + 1, most_listed) : 0);
  for (std::size_t n = 0; n < table.size(); ++n) table[n] = n_log_n(static_cast<double>(n));
  n_log_n_ = std::move(table);
}

double FamilyScores::n_log_n(double count) const {
  if (count < static_cast<double>(std::ssize(n_log_n_))) return n_log_n_[static_cast<std::int64_t>(count)];
  return count > 0 ? count * std::log(count) : 0;
}

double FamilyScores::penalty(NodeId child, std::span<const NodeId> parents) const {
  double parameters = sample_.columns[child].blank() - 1;
  for (const NodeId parent : parents) parameters *= static_cast<double>(arities_[parent]);
  return parameters * parameter_cost_;
}

double FamilyScores::score(NodeId child, std::span<const NodeId> parents) const {
  return Counter(*this, child, parents, {}).without - penalty(child, parents);
}

std::vector<double> FamilyScores::extend(NodeId child, std::span<const NodeId> parents,
                                         std::span<const NodeId> candidates) const {
  std::vector<double> scores = Counter(*this, child, parents, candidates).log_likelihoods;
  const double cost = penalty(child, parents);
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] -= cost * static_cast<double>(arities_[candidates[i]]);
  return scores;
}

}  // namespace qbn::learn
