// Each random model goes through every question on a static network, by every method and on both engines.
#include <array>
#include <cmath>

#include "tests/support/compare.h"

namespace {

using namespace qbn;
using namespace qbn::test;

class Examination {
 public:
  explicit Examination(const Trial& trial)
      : trial_(trial),
        network_(network_from(trial.model.text)),
        some_(oracle::project(trial.worlds, trial.some_nodes)),
        named_("(" + trial.some_names + ")") {}

  void run() const {
    for (const Engine engine : {Engine::Interpreter, Engine::Jit}) {
      if (engine == Engine::Interpreter || compiles()) check_logic({.engine = engine});
      if (has_numbers()) check_exact({.seed = trial_.seed, .engine = engine});
    }
    check_conflict();
    if (!has_numbers()) return;
    for (const Method method :
         {Method::Ancestral, Method::Weighted, Method::NeuralWeighted, Method::Gibbs, Method::Neural})
      check_sampler(method);
  }

 private:
  [[nodiscard]] bool has_numbers() const { return first_quasi_node(network_) == nullptr; }
  /// Code that is compiled for the model would take nearly all of the time, so only a share get it.
  [[nodiscard]] bool compiles() const { return trial_.request.engine == Engine::Jit; }

  [[nodiscard]] std::vector<Reply> lines_for(const std::string& query, const Request& request) const {
    Replies replies = ask(network_, query, request);
    answered(trial_, replies);
    return std::move(replies.lines);
  }

  void check_logic(const Request& request) const {
    for (const auto& [nodes, expected] : {std::pair{std::string(), &trial_.worlds}, {named_, &some_}}) {
      CHECK(ask(network_, "count" + nodes, request).lines.at(0).texts.at("count") == std::to_string(expected->size()));
      oracle::Worlds left = *expected;
      for (const Reply& line : lines_for("solutions" + nodes, request)) REQUIRE(left.erase(line.states) == 1);
      CHECK(left.empty());
    }
    for (const Reply& line : lines_for("possible", request)) {
      oracle::Worlds unweighted = trial_.worlds;
      for (auto& [world, weight] : unweighted) weight = 1;
      std::vector<double> expected = oracle::marginals(trial_.model, unweighted);
      for (double& share : expected) share = share > 0 ? 1 : 0;
      CHECK(line.values == expected);
    }
  }

  void check_conflict() const { CHECK(ask(network_, "conflict").lines.at(0).list.empty() != trial_.worlds.empty()); }

  void check_exact(Request request) const {
    for (const Reply& line : lines_for("marginals", request)) check_marginals(trial_.model, trial_.worlds, line);
    for (const Reply& line : lines_for("evidence", request))
      CHECK(is_log_of(line.numbers.at("log_evidence"), oracle::total(trial_.worlds)));
    check_joint(some_, lines_for("joint" + named_, request));
    request.samples = 300;
    if (const auto lines = lines_for("samples", request); !trial_.worlds.empty())
      check_samples(trial_, trial_.worlds, lines);
    request.samples.reset();
    const std::uint64_t top = request.top.emplace(1 + trial_.seed % 3 * 6);
    check_best(trial_.worlds, lines_for("mpe", request), top);
    check_best(some_, lines_for("map" + named_, request), top);
  }

  void check_sampler(Method method) const {
    INFO(method_names.at(static_cast<std::size_t>(method)));
    const double attempts = method == Method::Gibbs || method == Method::Neural ? 512 : 4096;
    Request request{.method = method, .cycles = attempts, .seed = trial_.seed, .engine = Engine::Interpreter};
    const Replies replies = ask(network_, "marginals", request);
    request.engine = Engine::Jit;
    if (compiles()) CHECK(ask(network_, "marginals", request).lines == replies.lines);

    // No weight is above this, so Bernstein's inequality bounds each error but for a chance of 1e-10.
    const double largest_weight = method == Method::NeuralWeighted ? 4 : 1;
    const auto allowance = [&](double p) {
      return 7 * std::sqrt(largest_weight * p / attempts) + 16 * largest_weight / attempts;
    };
    const auto evidence = static_cast<double>(oracle::total(trial_.worlds));
    const bool may_find_none = method == Method::Neural || (method != Method::Gibbs && evidence < allowance(evidence));
    if ((replies.status == Status::Limit && may_find_none && !trial_.worlds.empty()) || !answered(trial_, replies))
      return;
    // Oku's sampler is biased by design; neural.cpp has its oracle.
    if (method == Method::Neural) return;
    const Reply& line = replies.lines.at(0);
    const std::vector<double> expected = oracle::marginals(trial_.model, trial_.worlds);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (method == Method::Gibbs) {
        CHECK(std::abs(line.values.at(i) - expected[i]) <= 6 * line.errors[i] + allowance(expected[i]));
      } else {
        const double joint = line.values.at(i) * std::exp(line.numbers.at("log_evidence"));
        CHECK(std::abs(joint - expected[i] * evidence) <= allowance(expected[i] * evidence));
      }
    }
    request = {.method = method, .samples = 16, .cycles = 256, .seed = trial_.seed, .engine = Engine::Interpreter};
    for (const Reply& sample : ask(network_, "samples", request).lines) REQUIRE(trial_.worlds.contains(sample.states));
  }

  const Trial& trial_;
  Network network_;
  oracle::Worlds some_;
  std::string named_;
};

}  // namespace

TEST_CASE("every question, method and engine") {
  constexpr std::array<oracle::Recipe, 5> recipes{{{.most_nodes = 9},
                                                   {.most_nodes = 8, .tiny_probabilities = true},
                                                   {.most_nodes = 6},
                                                   {.most_nodes = 8, .quasi = true, .tiny_probabilities = true},
                                                   {.most_nodes = 7, .tiny_probabilities = true}}};
  for_mixed_models(1000, recipes, [](const Trial& trial) { Examination(trial).run(); });
}
