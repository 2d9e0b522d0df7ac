#include "compiler/driver/predictions.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "compiler/driver/question.h"
#include "compiler/front/data/case_table.h"

namespace qbn {
namespace {

/// Past this many states, the probabilities that an AUC needs would fill too much memory.
constexpr std::size_t most_ranked = 64;

}  // namespace

Predictions::Predictions(const Node& target) : domain_(target.domain), states_(target.states()), actual_(states_) {
  constexpr std::size_t most_states = 3000;
  if (states_ > most_states) exceed({}, most_states, "states in a confusion matrix");
  confusion_.resize(states_ * states_);
}

std::vector<double> Predictions::add(Network network, NodeId target, CaseTable cases, const std::vector<bool>& scored,
                                     const learn::Resources& resources) {
  const std::size_t column = std::ranges::find(cases.nodes, target) - cases.nodes.begin();
  std::vector<State> actual(cases.rows, unobserved);
  for (std::size_t row = 0; row < cases.rows; ++row) {
    if (scored[row]) actual[row] = std::exchange(cases.cells[row * cases.nodes.size() + column], unobserved);
  }
  const auto table = std::make_shared<const CaseTable>(std::move(cases));
  const std::vector<std::size_t> edges = edges_of(*table);
  const bool is_series = network.is_dynamic();
  std::vector<double> losses;
  EachLine scorer([&](const Line& line) {
    // An impossible sequence has only one line.
    const std::size_t end =
        line.impossible && is_series ? *std::ranges::upper_bound(edges, losses.size()) : losses.size() + 1;
    for (std::size_t row = losses.size(); row < end; ++row)
      losses.push_back(score(actual[row], line.values, weight_of(*table, row)));
  });
  network.queries = {{is_series ? "smooth" : "marginals", {target}}};
  try {
    answer(std::move(network), {.table = table, .memory = resources.memory, .engine = resources.engine}, scorer,
           resources.kernels);
  } catch (const Error& error) {
    if (error.status() != Status::Impossible) throw;
  }
  return losses;
}

// With no prior, the other cells may have become impossible, and there are no probabilities.
double Predictions::score(State actual, std::span<const double> probabilities, double weight) {
  if (actual < 0 || weight == 0) return 0;  // A blank, or a set of states.
  actual_[actual] += weight;
  const double loss = -std::log(probabilities.empty() ? 0 : probabilities[actual]);
  loss_ += weight * loss;
  if (probabilities.empty()) return loss;
  const auto best = std::ranges::max_element(probabilities);
  const auto predicted = best - probabilities.begin();
  confusion_[actual * states_ + predicted] += weight;
  const auto tenth = static_cast<std::size_t>(*best * static_cast<double>(surplus_.size()));
  surplus_.at(std::min(tenth, surplus_.size() - 1)) += weight * ((predicted == actual ? 1 : 0) - *best);
  if (states_ > most_ranked) return loss;
  cases_.push_back({actual, weight});
  probabilities_.insert(probabilities_.end(), probabilities.begin(), probabilities.end());
  return loss;
}

// The mean over the states, each against the rest. A tie counts half.
double Predictions::area_under_curve() const {
  std::vector<std::size_t> order(cases_.size());
  std::iota(order.begin(), order.end(), 0);
  double sum = 0;
  double count = 0;
  for (std::size_t state = 0; state < states_; ++state) {
    const auto probability = [&](std::size_t i) { return probabilities_[i * states_ + state]; };
    std::ranges::sort(order, {}, probability);
    std::array<double, 2> seen{};  // The weight of the rest, and of the state.
    double pairs = 0;
    for (auto next = order.begin(); next != order.end();) {
      const std::array<double, 2> before = seen;
      for (const double tied = probability(*next); next != order.end() && probability(*next) == tied; ++next)
        seen.at(std::cmp_equal(cases_[*next].actual, state) ? 1 : 0) += cases_[*next].weight;
      pairs += (seen[1] - before[1]) * (seen[0] + before[0]) / 2;
    }
    if (seen[0] == 0 || seen[1] == 0) continue;
    sum += pairs / (seen[0] * seen[1]);
    ++count;
  }
  return sum / count;
}

void Predictions::add_figures(Heading& heading, std::vector<double>& numbers) const {
  const auto add = [&](const char* name, double number) {
    if (std::isnan(number)) return;
    heading.numbers.emplace_back(name);
    numbers.push_back(number);
  };
  const double total = std::accumulate(actual_.begin(), actual_.end(), 0.0);
  double right = 0;
  double entropy = 0;
  for (std::size_t state = 0; state < states_; ++state) {
    right += confusion_[state * (states_ + 1)];
    entropy -= actual_[state] > 0 ? actual_[state] * std::log(actual_[state] / total) : 0;
  }
  double miscalibrated = 0;
  for (const double surplus : surplus_) miscalibrated += std::abs(surplus);
  add("log_loss", loss_ / total);
  add("accuracy", right / total);
  add("auc", area_under_curve());
  add("calibration_error", miscalibrated / total);
  add("baseline_log_loss", entropy / total);
  add("baseline_accuracy", std::ranges::max(actual_) / total);
}

void Predictions::report_confusion(const Network& network, Answers& answers) const {
  Heading heading{.query = "confusion", .body = Heading::Body::Figures, .texts = {"actual"}};
  for (const std::string& state : domain_->names()) heading.numbers.push_back("predicted=" + state);
  answers.begin(network, heading);
  for (State state = 0; state < domain_->size(); ++state)
    answers.add_one(
        {.numbers = std::span(confusion_).subspan(state * states_, states_), .texts = {&domain_->name(state), 1}});
  answers.end();
}

}  // namespace qbn
