// Objects from `build`, linked by the C compiler and loaded again, against the oracle.
#include <dlfcn.h>
#include <fmt/format.h>
#include <qbn/qbn.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/check.h"

namespace {

using namespace qbn;
using namespace qbn::test;

class Loaded {
 public:
  Loaded(const Model& model, const BuildOptions& options) {
    const BuiltModel built = build(model, options);
    folder_.write("m.h", built.header);
    const std::string source = folder_.write("m.c",
                                             "#include \"m.h\"\nconst size_t doubles = M_WORKSPACE_DOUBLES;\n"
                                             "const char *first(void) { return m_output_names()[0][0]; }\n");
    const std::string command =
        fmt::format("cc -std=c99 -Wall -Werror -pedantic -shared -fPIC -Wl,-z,defs '{0}' '{1}' -lm -o '{0}.so'", source,
                    folder_.write("m.o", built.object));
    REQUIRE(std::system(command.c_str()) == 0);
    library_.reset(dlopen((source + ".so").c_str(), RTLD_NOW));
    REQUIRE(library_);
    workspace.assign(*find<const std::size_t>("doubles"), std::nan(""));
  }

  template <class T>
  T* find(const char* name) const {
    return reinterpret_cast<T*>(dlsym(library_.get(), name));
  }

  std::vector<double> workspace;

 private:
  TemporaryFolder folder_;
  std::unique_ptr<void, int (*)(void*)> library_{nullptr, dlclose};
};

using Marginals = int(const State*, std::size_t, double*);
using MarginalsIn = int(double*, const State*, std::size_t, double*, std::int32_t*);

}  // namespace

TEST_CASE("objects against the oracle") {
  for_random_models(72, {.tiny_probabilities = true}, [](const Trial& trial) {
    const int node = trial.some_nodes[0];
    const auto states = static_cast<State>(trial.model.nodes[node].states.size());
    // These make it straight code, lists and a circuit.
    const std::string more =
        std::array{"", "for i in 1..1000 { node more[i]: bool ~ 0.5 }", knot}.at(trial.seed / 2 % 3);
    std::vector<std::string> names;
    for (const oracle::Node& each : trial.model.nodes) names.push_back(each.name);
    Loaded loaded(Model::parse(trial.model.text + more),
                  {.name = "m", .inputs = {names[node]}, .outputs = names, .cpu = trial.seed % 2 == 0 ? "" : "native"});
    std::size_t size = 0;
    for (const oracle::Node& each : trial.model.nodes) size += each.states.size();
    std::vector<State> rows(states + 3);
    std::iota(rows.begin(), rows.end(), -2);
    std::vector<double> outputs(rows.size() * size);
    std::vector<std::int32_t> statuses(rows.size());
    REQUIRE(loaded.find<MarginalsIn>("m_marginals_in")(loaded.workspace.data(), rows.data(), rows.size(),
                                                       outputs.data(), statuses.data()) == 1);
    for (std::size_t r = 0; r < rows.size(); ++r) {
      oracle::Worlds worlds = trial.worlds;
      std::erase_if(worlds, [&](const auto& world) { return rows[r] != unobserved && world.first[node] != rows[r]; });
      const int expected = rows[r] < unobserved || rows[r] == states ? 1 : worlds.empty() ? 3 : 0;
      std::vector<double> alone(size);
      REQUIRE(loaded.find<Marginals>("m_marginals")(&rows[r], 1, alone.data()) == expected);
      REQUIRE(statuses[r] == expected);
      REQUIRE(std::isnan(outputs[r * size]) == (expected != 0));
      if (expected != 0) continue;
      REQUIRE(distance(alone, oracle::marginals(trial.model, worlds)) < 1e-11);
      REQUIRE(distance(alone, std::span(outputs).subspan(r * size, size)) == 0);
    }
  });
}

TEST_CASE("a large object, with and without blanks") {
  const Model model = Model::parse(
      "for i in 1..7 { for j in 1..7 { node x[i, j]: 1..3 ~ if i > 1 && j > 1 then table(x[i-1, j], x[i, j-1]) "
      "{ 1, _ -> [0.2, 0.3, 0.5]; _, 2 -> [0.7, 0.3, 1e-30]; _ -> [0.1, 0.8, 0.1] } else uniform } }");
  std::vector<std::string> inputs;
  for (std::size_t node = 0; node < model.size(); node += 2) inputs.push_back(model.name(NodeId(node)));
  const Loaded loaded(model, {.name = "m", .inputs = inputs});
  const CompiledQuery query(model, "marginals", inputs, {}, {Engine::Interpreter});
  std::mt19937 random(1);
  for (int blanks = 0; blanks < 2; ++blanks) {
    std::vector<State> row(inputs.size());
    for (State& state : row) state = static_cast<State>(random() % 3) - blanks;
    std::vector<double> ours(query.output_size());
    std::vector<double> theirs(ours.size());
    query.run(row, theirs);
    REQUIRE(loaded.find<Marginals>("m_marginals")(row.data(), 1, ours.data()) == 0);
    CHECK(distance(ours, theirs) < 1e-11);
  }
}

TEST_CASE("an object does not spell a wide function out") {
  const Model model =
      Model::parse("node a: 0..9999 ~ uniform; node b: 0..9999 = 7 * a % 10000; node c: bool ~ b / 10000");
  const BuildOptions options{.name = "m", .inputs = {"b", "c"}, .outputs = {"a"}};
  CHECK(build(model, options).object.size() < 5'000'000);
  std::vector<double> a(20'000);
  REQUIRE(Loaded(model, options)
              .find<Marginals>("m_marginals")(std::array{21, unobserved, unobserved, 1}.data(), 2, a.data()) == 0);
  CHECK(a[3] == 1);
  CHECK(a[10'003] == doctest::Approx(21 / 49'995'000.0).scale(0));
}

TEST_CASE("a dynamic object keeps a state that grows too faint for a double") {
  const Loaded loaded(Model::parse("node fair: bool = prev fair initially 0.5\n"
                                   "node heads: bool ~ table(fair) { true -> 0.5; false -> true }",
                                   "m.dbn"),
                      {.name = "m", .inputs = {"heads"}, .outputs = {"fair"}});
  std::array<double, 4> state{1, 1, 1, 1};
  std::array<double, 2> fair{};
  const auto step = [&](State heads) {
    return loaded.find<int(double*, const State*, double*)>("m_step")(state.data(), &heads, fair.data());
  };
  loaded.find<int(double*)>("m_init")(state.data());
  for (int toss = 0; toss < 2000; ++toss) REQUIRE(step(1) == 0);
  CHECK(step(2) == 1);
  CHECK(step(0) == 0);
  CHECK(fair == std::array{0.0, 1.0});
  CHECK(state[0] == doctest::Approx(2002 * std::log(0.5)));
}

TEST_CASE("any name stays text in a header") {
  Model model;
  const std::string name = "*/ \"?\?/ \\ é";
  model.add_node(name, {"a b", "a_b", "A-B", "%"}, {}, {0.25, 0.25, 0.25, 0.25});
  model.add_node("workspace", {"doubles"}, {}, {1});
  CHECK(Loaded(model, {.name = "m", .inputs = {name, "workspace"}}).find<const char*()>("first")() == name);
}
