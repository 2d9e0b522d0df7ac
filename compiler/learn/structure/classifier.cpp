#include "compiler/learn/structure/classifier.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compiler/learn/structure/graph.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::learn {
namespace {

/// The shares of its states, each counted once more.
std::vector<double> shares_of(const Sample& sample, const Sample::Column& column) {
  std::vector<double> shares(column.blank() + 1, 1);
  for (std::size_t row = 0; row < sample.rows(); ++row) shares[column.cells[row]] += sample.weight(row);
  shares.pop_back();
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

/// Turns logarithms of weights into those of probabilities.
void normalise_logs(std::span<double> logs) {
  const double most = std::ranges::max(logs);
  double total = 0;
  for (const double each : logs) total += std::exp(each - most);
  const double shift = most + std::log(total);
  for (double& each : logs) each -= shift;
}

/// A number that climbs by Adam's rule (Kingma and Ba, 2015), under a normal prior.
struct Weight {
  double value = 0;
  double momentum = 0;
  double power = 0;

  void climb(double slope, double precision, double rate) {
    slope -= precision * value;
    momentum += 0.1 * (slope - momentum);
    power += 0.01 * (slope * slope - power);
    value += rate * momentum / (std::sqrt(power) + 1e-9);
  }
};

/// One column. Each class tilts its shares by a slope along its numbers, and by a step for each state.
class Feature {
 public:
  Feature(const Sample& sample, NodeId node, std::size_t classes)
      : node(node),
        cells(sample.columns[node].cells.data()),
        classes_(classes),
        log_shares_(shares_of(sample, sample.columns[node])),
        states_(log_shares_.size()),
        scores_(sample.columns[node].centres),
        slopes_(classes),
        steps_(classes * states_) {
    // Numbers are mostly along their slope, and only much data can show otherwise.
    step_precision_ = scores_.empty() ? precision : 8 * precision;
    scores_.resize(states_);
    const double mean = std::inner_product(scores_.begin(), scores_.end(), log_shares_.begin(), 0.0);
    double spread = 0;
    for (std::size_t state = 0; state < states_; ++state)
      spread = std::hypot(spread, (scores_[state] -= mean) * std::sqrt(log_shares_[state]));
    for (double& score : scores_) score = spread > 0 ? score / spread : 0;
    for (double& share : log_shares_) share = std::log(share);
    logs.resize((states_ + 1) * classes);
    errors.resize(logs.size());
    for (std::size_t label = 0; label < classes; ++label) refresh(label);
  }

  NodeId node;
  const std::uint8_t* cells;
  std::vector<double> logs;    ///< Of its table, by state and then class. A blank has zeros.
  std::vector<double> errors;  ///< Likewise: how many more cases of the class there were than predicted.

  void climb(double rate) {
    for (std::size_t label = 0; label < classes_; ++label) {
      double total = 0;
      for (std::size_t state = 0; state < states_; ++state) total += errors[state * classes_ + label];
      double along = 0;
      for (std::size_t state = 0; state < states_; ++state) {
        const std::size_t cell = state * classes_ + label;
        const double slope = errors[cell] - total * std::exp(logs[cell]);
        along += slope * scores_[state];
        steps_[cell].climb(slope, step_precision_, rate);
      }
      slopes_[label].climb(along, precision, rate);
      refresh(label);
    }
    std::ranges::fill(errors, 0);
  }

  void write(std::span<double> table) const {
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = std::exp(logs[i % states_ * classes_ + i / states_]);
  }

 private:
  /// Between two classes, a difference then has the variance 1.
  static constexpr double precision = 2;

  void refresh(std::size_t label) {
    row_ = log_shares_;
    for (std::size_t state = 0; state < states_; ++state)
      row_[state] += slopes_[label].value * scores_[state] + steps_[state * classes_ + label].value;
    normalise_logs(row_);
    for (std::size_t state = 0; state < states_; ++state) logs[state * classes_ + label] = row_[state];
  }

  std::size_t classes_;
  std::vector<double> log_shares_;
  std::size_t states_;
  std::vector<double> scores_;  ///< Its numbers, with mean 0 and variance 1.
  std::vector<Weight> slopes_;
  std::vector<Weight> steps_;
  double step_precision_;
  std::vector<double> row_;
};

void add_errors(std::span<Feature> features, std::size_t row, std::size_t label, double weight,
                std::span<double> logs) {
  const std::size_t classes = logs.size();
  for (const Feature& feature : features) {
    for (std::size_t k = 0; k < classes; ++k) logs[k] += feature.logs[feature.cells[row] * classes + k];
  }
  normalise_logs(logs);
  for (std::size_t k = 0; k < classes; ++k) logs[k] = weight * ((k == label ? 1 : 0) - std::exp(logs[k]));
  for (Feature& feature : features) {
    for (std::size_t k = 0; k < classes; ++k) feature.errors[feature.cells[row] * classes + k] += logs[k];
  }
}

}  // namespace

int bins_for_classifier(double cases) { return static_cast<int>(std::clamp(cases / 15, 3.0, 16.0)); }

Network train_classifier(const Sample& sample, NodeId target, const Dag& forbidden, std::uint64_t seed) {
  const Sample::Column& labels = sample.columns[target];
  Dag dag(sample.columns.size());
  std::vector<Feature> features;
  for (std::size_t node = 0; node < dag.size(); ++node) {
    if (node == target || std::ranges::count(forbidden[node], target) > 0) continue;
    dag[node] = {target};
    features.emplace_back(sample, NodeId(node), labels.blank());
  }
  std::vector<double> log_prior = shares_of(sample, labels);
  for (double& share : log_prior) share = std::log(share);

  // A large table is taken a random batch at a time.
  const std::size_t batch = std::min<std::size_t>(sample.rows(), 4096);
  const double scale = static_cast<double>(sample.rows()) / static_cast<double>(batch);
  const auto steps = static_cast<std::size_t>(std::max(300.0, 4 * scale));
  std::vector<double> logs;
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < batch; ++i) {
      const std::size_t row = batch == sample.rows() ? i : runtime::derive_key(seed, step * batch + i) % sample.rows();
      if (labels.cells[row] != labels.blank())
        add_errors(features, row, labels.cells[row], scale * sample.weight(row), logs = log_prior);
    }
    const double rate =
        0.05 * (1 + std::cos(std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps)));
    for (Feature& feature : features) feature.climb(rate);
    runtime::poll();
  }

  Network network = network_of(sample, dag);
  const auto table_of = [&](std::size_t node) -> std::vector<double>& {
    return std::get<Table>(network.nodes[node].distribution).probabilities;
  };
  for (std::size_t node = 0; node < dag.size(); ++node) {
    if (dag[node].empty()) table_of(node) = shares_of(sample, sample.columns[node]);
  }
  for (const Feature& feature : features) feature.write(table_of(feature.node));
  return network;
}

}  // namespace qbn::learn
