// The measurements that must not include reading or writing text.
//
//   qbn_bench series MODEL.dbn SYMBOLS   steps a second for smoothing and Viterbi, and a checksum of each
//   qbn_bench neural MODEL.dbn           cycles a second for a plain transcription, and for qbnc
//   qbn_bench query MODEL CASES.csv [Q]  seconds to compile all marginals or Q, for one case, and for each among many
//   qbn_bench ask MODEL JOB [CASES.csv]  one job of the sweep through the public library, and the lines it gave
#include <qbn/qbn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <random>

#include "compiler/driver/model_files.h"
#include "compiler/front/data/cases.h"
#include "compiler/infer/decision/window.h"
#include "compiler/infer/sampling/model.h"
#include "compiler/infer/temporal/sweeper.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/stopwatch.h"

namespace {

using namespace qbn;

double best_seconds(const std::function<void()>& action) {
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 3; ++round) {
    const Stopwatch watch;
    action();
    best = std::min(best, watch.seconds());
  }
  return best;
}

/// Node 0 is hidden, and the file holds node 1's states as letters from 'a'. The whole answer is kept.
void series(const Network& network, const std::string& path) {
  const SourcePtr bytes = read_source(path);
  std::vector<State> cells;
  for (const char symbol : bytes->text) cells.push_back(symbol - 'a');
  const std::size_t states = network.nodes[0].states();
  for (const temporal::Job job : {temporal::Job::Smooth, temporal::Job::Viterbi}) {
    const bool smooths = job == temporal::Job::Smooth;
    temporal::Sweeper sweeper({network, job, {NodeId(1)}, {NodeId(0)}, 1e9}, Engine::Jit);
    std::vector<double> posteriors(smooths ? cells.size() * (states + 1) : 0);
    std::vector<State> path_found(cells.size());
    temporal::Stretch stretch;
    const double seconds = best_seconds([&] {
      sweeper.look_ahead(cells, cells.size());
      sweeper.restart();
      for (std::size_t first = 0; first < cells.size(); first += stretch.rows) {
        sweeper.advance(std::span(cells).subspan(first), std::min(sweeper.stretch_rows(), cells.size() - first),
                        stretch);
        if (smooths) std::ranges::copy(stretch.values, &posteriors[first * (states + 1)]);
        for (std::size_t row = 0; row < stretch.rows && !smooths; ++row)
          path_found[first + row] = stretch.states[2 * (row + 1)];
      }
    });
    const double checksum = smooths ? posteriors[cells.size() / 2 * (states + 1) + 1]
                                    : std::accumulate(path_found.begin(), path_found.end(), 0.0);
    fmt::print("{} {}\n", static_cast<double>(cells.size()) / seconds, checksum);
  }
}

/// Equations 2 to 4 as they are printed. Returns the samples kept.
int transcription(const sampling::Model& model, int cycles) {
  const auto [beta, gamma, epsilon, random_order] = NeuralParameters{};
  const Network& network = model.network;
  std::vector<State> z(network.nodes.size());
  std::vector<std::vector<double>> tables(z.size());
  std::vector<std::vector<double>> h(z.size());
  std::vector<std::vector<NodeId>> children(z.size());
  for (const NodeId i : network.order) {
    const Node& node = network.nodes[i];
    if (!std::holds_alternative<Function>(node.distribution)) tables[i] = dense_table(network, node, node.parents, z);
    h[i].resize(node.states());
    for (const NodeId parent : node.parents) children[parent].push_back(i);
  }
  std::ranges::transform(model.fixed, z.begin(), [](State state) { return std::max(state, 0); });
  std::mt19937_64 random(1);
  std::vector<int> e(z.size());
  std::vector<double> weights;
  int kept = 0;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    bool any_error = false;
    for (const NodeId i : network.order) {
      const Node& node = network.nodes[i];
      int errors = 0;
      for (const NodeId child : children[i]) errors += e[child];
      h[i][z[i]] = gamma * h[i][z[i]] + (1 - gamma) * errors;
      const double value = tables[i].empty() ? evaluate(*std::get<Function>(node.distribution).value, z) : 0;
      const std::array by_value{1 - value, value};
      const double* row =
          tables[i].empty() ? by_value.data() : &tables[i][find_row(network, node.parents, {}, z) * node.states()];
      weights.clear();
      double total = 0;
      for (State m = 0; m < node.states(); ++m)
        weights.push_back(total += std::exp(beta * (std::log(row[m] + epsilon) + h[i][m])));
      const double target = total * static_cast<double>(random() >> 11U) * 0x1p-53;
      const auto drawn = static_cast<State>(std::ranges::upper_bound(weights, target) - weights.begin());
      e[i] = model.is_fixed(i) && drawn != z[i] ? -1 : 0;
      any_error = any_error || e[i] != 0;
      if (!model.is_fixed(i)) z[i] = drawn;
    }
    kept += any_error ? 0 : 1;
  }
  return kept;
}

/// One decision with a full memory: the robot has turned left on the spot in a corridor.
void neural(const Network& network) {
  const decision::Pomdp pomdp(network, nullptr);
  std::vector<decision::Step> history;
  for (int step = 0; step <= pomdp.agent.memory; ++step)
    history.push_back({1, step % 2 == 0 ? std::vector{0, 1, 1} : std::vector{1, 0, 0}});
  const decision::Window window = decision::make_window(pomdp, history);
  sampling::Model model = sampling::make_model(window.network, false);
  const std::vector<State> findings = decision::findings_of(pomdp, history);
  for (std::size_t i = 0; i < findings.size(); ++i) model.fixed[window.past[i]] = findings[i];
  constexpr int plain_cycles = 50'000;
  constexpr int cycles = 3'000'000;
  int kept = 0;
  const double plain = best_seconds([&] { kept = transcription(model, plain_cycles); });
  const auto policy = decision::sampling_policies(
      pomdp, {decision::SamplingPlan::Kind::Neural, cycles, ~std::uint64_t{0}, {}, Engine::Jit})();
  const double ours = best_seconds([&] { policy->decide({history, {true, true, true}}); });
  const auto exact = decision::exact_policies(pomdp)();
  constexpr int decisions = 10'000;
  const double exactly = best_seconds([&] {
    for (int i = 0; i < decisions; ++i) exact->decide({history, {true, true, true}});
  });
  fmt::print("{} {} {} {}\n", plain_cycles / plain, cycles / ours, exactly / decisions, kept);
}

void query(const Network& network, const std::string& path, const std::string& data, const std::string& question) {
  CaseReader reader({.data = data}, network);
  CaseBlock cases;
  reader.read(cases, 1'000'000);
  std::vector<std::string> inputs;
  std::vector<std::vector<State>> columns;
  std::vector<const State*> pointers;
  for (const NodeId node : reader.nodes()) {
    for (columns.emplace_back(); columns.back().size() < cases.rows;)
      columns.back().push_back(cases.row(columns.back().size())[inputs.size()]);
    inputs.push_back(network.nodes[node].name);
    pointers.push_back(columns.back().data());
  }
  const Model model = Model::load(path);
  const Stopwatch watch;
  const CompiledQuery compiled(model, question, inputs);
  const double compiling = watch.seconds();
  std::vector<double> outputs(cases.rows * compiled.output_size());
  std::vector<double> logarithms(cases.rows);
  const double alone = best_seconds([&] {
    for (std::size_t r = 0; r < cases.rows; ++r)
      compiled.run(cases.row(r), std::span(outputs).first(compiled.output_size()));
  });
  const double together = best_seconds([&] { compiled.run(pointers, outputs, logarithms); });
  fmt::print("{} {} {}\n", compiling, alone / static_cast<double>(cases.rows),
             together / static_cast<double>(cases.rows));
}

/// `job` is a question, or else one of the sweep's other jobs.
void run_job(const Model& model, const std::string& job, const std::string& data) {
  Request request{.queries = {job}, .data = data};
  std::size_t lines = 0;
  if (job == "fit") {
    lines = fit(model, {.data = data}).parameters.size();
  } else if (job == "check") {
    lines = check(model).size();
  } else if (job == "compiled") {
    const CompiledQuery compiled(model, "marginals", {model.name(NodeId(0))});
    std::vector<double> outputs(lines = compiled.output_size());
    compiled.run(std::array{unobserved}, outputs);
  } else {
    if (job == "solutions") request.limit = 3;
    if (job == "weighted") request = {.queries = {"samples"}, .method = Method::Weighted, .samples = 16, .cycles = 64};
    ask(model, request, [&](const Answer& piece) { lines += piece.lines; });
  }
  fmt::print("{}\n", lines);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.at(0) == "ask")
    return run_job(Model::load(arguments.at(1)), arguments.at(2), argc > 4 ? arguments[3] : ""), 0;
  const Network network = parse_model(read_source(arguments.at(1))).network;
  if (arguments[0] == "series") series(network, arguments.at(2));
  if (arguments[0] == "neural") neural(network);
  if (arguments[0] == "query") query(network, arguments[1], arguments.at(2), argc > 4 ? arguments[3] : "marginals");
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
