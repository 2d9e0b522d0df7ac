// What `qbn::fit` returns, judged by an oracle that lists every assignment.
#include <doctest/doctest.h>
#include <qbn/qbn.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "tests/support/ask.h"
#include "tests/support/sketch.h"

namespace {

using namespace qbn;
using oracle::Case;
using oracle::Real;
using oracle::Sketch;

Model model_of(const Sketch& sketch) { return Model::parse(sketch.text(), sketch.is_dynamic ? "m.dbn" : "m.qbn"); }

Request request_for(const Sketch& sketch, std::span<const Case> cases) {
  auto table = std::make_shared<CaseTable>();
  for (std::size_t node = 0; node < sketch.sizes.size(); ++node) table->nodes.emplace_back(node);
  for (const Case& each : cases) {
    if (sketch.is_dynamic) table->starts.push_back(table->rows);
    table->cells.insert(table->cells.end(), each.begin(), each.end());
    table->rows += each.size() / sketch.sizes.size();
  }
  return {.table = table, .engine = Engine::Interpreter};
}

/// The sketch with the numbers of a fitted model.
Sketch numbers_of(const Model& model, Sketch sketch) {
  for (Sketch::Table& table : sketch.tables) {
    const std::vector<double> cells =
        model.table(NodeId(table.node), table.is_later ? Model::Slice::Later : Model::Slice::First);
    std::size_t next = 0;
    for (std::vector<Real>& row : table.rows) std::ranges::generate(row, [&] { return cells.at(next++); });
  }
  return sketch;
}

/// The prior is centred on the rows of `written`, or is even where those are open.
Real objective(const Sketch& sketch, const Sketch& written, const std::vector<Case>& cases, double prior) {
  Real sum = sketch.log_likelihood(cases);
  for (std::size_t t = 0; t < sketch.tables.size() && prior > 0; ++t) {
    const Sketch::Table& table = written.tables[t];
    for (std::size_t r = 0; r < table.rows.size(); ++r) {
      for (std::size_t s = 0; s < table.rows[r].size(); ++s) {
        const Real weight = table.is_open ? 1 : table.rows[r][s] * static_cast<Real>(table.rows[r].size());
        sum += prior * weight * std::log(sketch.tables[t].rows[r][s]);
      }
    }
  }
  return sum;
}

std::set<int> undetermined_in(const Fit& fitted) {
  std::set<int> nodes;
  const std::string names = fitted.report[1].texts.empty() ? "" : fitted.report[1].text("undetermined");
  for (const char c : names) {
    if (c >= '0' && c <= '9') nodes.insert(c - '0');
  }
  return nodes;
}

/// The rank of some vectors of about unit length, by Gram and Schmidt with the longest first.
std::size_t rank_of(std::vector<std::vector<Real>> vectors) {
  const auto dot = [](const auto& a, const auto& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0L); };
  for (std::size_t rank = 0;; ++rank) {
    const std::vector<Real> longest = std::ranges::max(vectors, {}, [&](const auto& each) { return dot(each, each); });
    if (dot(longest, longest) < 1e-20) return rank;
    for (std::vector<Real>& each : vectors) {
      const Real share = dot(each, longest) / dot(longest, longest);
      std::ranges::transform(each, longest, each.begin(), [&](Real a, Real b) { return a - share * b; });
    }
  }
}

/// The nodes with a number whose effect on the shown nodes the other numbers can imitate.
std::set<int> undetermined_by_oracle(const Sketch& sketch, const std::vector<int>& shown, int steps) {
  std::vector<std::vector<Real>> slopes;
  std::vector<int> owners;
  for (std::size_t t = 0; t < sketch.tables.size(); ++t) {
    for (std::size_t r = 0; r < sketch.tables[t].rows.size(); ++r) {
      for (std::size_t s = 1; s < sketch.tables[t].rows[r].size(); ++s) {
        constexpr Real step = 1e-7;
        const auto moved_by = [&](Real distance) {
          Sketch moved = sketch;
          moved.tables[t].rows[r][s] += distance;
          moved.tables[t].rows[r][0] -= distance;
          return oracle::project(moved.worlds(steps), shown);
        };
        const oracle::Worlds before = moved_by(-step);
        slopes.emplace_back();
        for (const auto& [world, p] : moved_by(step)) slopes.back().push_back((p - before.at(world)) / (2 * step));
        owners.push_back(sketch.tables[t].node);
      }
    }
  }
  std::set<int> nodes;
  const std::size_t rank = rank_of(slopes);
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    std::vector<std::vector<Real>> others = slopes;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    if (rank_of(others) == rank) nodes.insert(owners[i]);
  }
  return nodes;
}

void for_seeds(int count, const std::function<void(int seed, std::mt19937&)>& check) {
  for (int seed = oracle::first_seed(); seed < oracle::first_seed() + oracle::model_count(count); ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    check(seed, random);
  }
}

}  // namespace

TEST_CASE("a refit ends at a peak of the conditional likelihood and a prior around the written numbers") {
  for_seeds(48, [](int seed, std::mt19937& random) {
    const Sketch written = oracle::random_sketch(random, seed % 3 == 0, seed % 2 == 0);
    INFO(written.text());
    Sketch truth = written;
    for (Sketch::Table& table : truth.tables) {
      for (std::vector<Real>& row : table.rows) row = oracle::random_row(random, static_cast<int>(row.size()));
    }
    const std::size_t hidden = random() % 8;
    std::vector<Case> cases(60);
    for (Case& each : cases) {
      each = truth.draw(written.is_dynamic ? 1 + static_cast<int>(random() % 3) : 1, random);
      for (std::size_t i = 0; i < each.size(); ++i)
        each[i] = i % written.sizes.size() == hidden || (seed % 5 < 2 && random() % 4 == 0) ? -1 : each[i];
    }
    const FitOptions options{.refit = true, .prior = seed % 7 < 2 ? 0.0 : 1.5, .starts = 1, .rounds = 3000};
    const Model model = model_of(written);
    const Fit fitted = fit(model, request_for(written, cases), options);
    const Answer& rounds = fitted.report[0];
    for (std::size_t line = 1; line < rounds.lines; ++line)
      REQUIRE(rounds.number("objective", line) >= rounds.number("objective", line - 1));

    INFO("after ", rounds.lines, " rounds\n", fitted.model.text(written.is_dynamic ? "m.dbn" : "m.qbn"));
    const Sketch learnt = numbers_of(fitted.model, written);
    const Real peak = objective(learnt, written, cases, options.prior);
    REQUIRE(std::abs(fitted.report[1].number("log_likelihood") - learnt.log_likelihood(cases)) < 1e-3);
    for (std::size_t t = 0; t < learnt.tables.size(); ++t) {
      Sketch near = learnt;
      for (std::vector<Real>& row : near.tables[t].rows) {
        const std::vector<Real> other = oracle::random_row(random, static_cast<int>(row.size()));
        std::ranges::transform(row, other, row.begin(), [](Real a, Real b) { return a + 0.01L * (b - a); });
      }
      REQUIRE(objective(near, written, cases, options.prior) < peak + 1e-4);
    }

    if (seed % 4 > 0 || options.prior == 0) return;
    const auto in_parts = [&](std::span<const double> parameters) {
      const auto counts_of = [&](std::span<const Case> part) {
        return expected_counts(model, parameters, request_for(written, part), options);
      };
      std::vector<double> sum = counts_of(std::span(cases).first(25));
      std::ranges::transform(sum, counts_of(std::span(cases).subspan(25)), sum.begin(), std::plus{});
      return sum;
    };
    const Fit by_parts = fit(model, in_parts, {}, options);
    REQUIRE(test::distance(by_parts.parameters, fitted.parameters) < 2e-3);
    REQUIRE(undetermined_in(by_parts) == undetermined_in(fitted));
  });
}

TEST_CASE("a refit keeps the rows that the data never touches") {
  for_seeds(24, [](int seed, std::mt19937& random) {
    Sketch written = oracle::random_sketch(random, seed % 2 == 0, false);
    for (Sketch::Table& table : written.tables) table.is_open = false;
    INFO(written.text());
    // The first node is always in its first state, and the last has no column.
    const int last = static_cast<int>(written.sizes.size()) - 1;
    std::vector<Case> cases(20);
    for (Case& each : cases) {
      each = written.draw(written.is_dynamic ? 3 : 1, random);
      for (std::size_t i = 0; i < each.size(); i += last + 1) each[i] = 0, each[i + last] = -1;
    }
    const Model model = model_of(written);
    const Fit fitted = fit(model, request_for(written, cases), {.refit = true, .prior = seed % 3 == 0 ? 0.0 : 1});
    const Sketch before = numbers_of(model, written);
    const Sketch after = numbers_of(fitted.model, written);
    const bool feeds_back = std::ranges::any_of(written.tables, [&](const Sketch::Table& table) {
      return table.node < last && std::ranges::count(table.parents, -1) > 0;
    });
    for (std::size_t t = 0; t < written.tables.size(); ++t) {
      const Sketch::Table& table = before.tables[t];
      const bool follows_first = !table.parents.empty() && table.parents[0] % (last + 1) == 0;
      for (std::size_t r = 0; r < table.rows.size(); ++r) {
        if ((table.node == last && !feeds_back) || (follows_first && r >= table.rows.size() / written.sizes[0]))
          REQUIRE(table.rows[r] == after.tables[t].rows[r]);
      }
    }
    REQUIRE(before.tables[0].rows[0][0] < after.tables[0].rows[0][0]);
  });
}

TEST_CASE("hidden classes are told apart, with a few labels or from rows that are written alike") {
  for_seeds(12, [](int seed, std::mt19937& random) {
    Sketch truth{false, {3, 3, 3, 3, 3}, {{0, false, {}, {{0.3L, 0.3L, 0.4L}}, true}}};
    for (int node = 1; node < 5; ++node)
      truth.tables.push_back(
          {node, false, {0}, {{0.9L, 0.05L, 0.05L}, {0.05L, 0.9L, 0.05L}, {0.05L, 0.05L, 0.9L}}, true});
    Sketch written = truth;
    for (Sketch::Table& table : written.tables) {
      std::ranges::fill(table.rows, std::vector{0.25L, 0.25L, 0.5L});
      table.is_open = seed % 2 == 0;
    }
    std::vector<Case> cases(120);
    int labels = std::array{0, 1, 1000}.at(seed % 3);
    for (Case& each : cases) {
      each = truth.draw(1, random);
      if (each[0] != 0 || labels-- <= 0) each[0] = -1;
    }
    Request request = request_for(written, cases);
    request.seed = seed;
    const Fit fitted = fit(model_of(written), request, {.refit = true, .prior = 0});
    REQUIRE(numbers_of(fitted.model, written).log_likelihood(cases) >= truth.log_likelihood(cases));
  });
}

TEST_CASE("the undetermined nodes are those of the oracle's Jacobian") {
  for_seeds(60, [](int seed, std::mt19937& random) {
    Sketch sketch = oracle::random_sketch(random, seed % 4 == 0, seed % 3 == 0);
    // A weight of 0 makes some rows impossible, which are not named. The numbers must have no coincidences.
    if (sketch.selection) sketch.selection->weights[0] += 0.125L;
    for (Sketch::Table& table : sketch.tables) {
      table.is_open = true;
      for (std::vector<Real>& row : table.rows) {
        for (Real& number : row) number += std::uniform_real_distribution(0.0, 0.1)(random);
        std::ranges::transform(row, row.begin(),
                               [sum = std::reduce(row.begin(), row.end())](Real p) { return p / sum; });
      }
    }
    INFO(sketch.text());
    const int steps = sketch.is_dynamic ? 3 : 1;
    const std::size_t size = sketch.sizes.size();
    const std::array<std::size_t, 2> hidden{random() % size, sketch.is_dynamic ? size : random() % (2 * size)};
    std::vector<int> shown;
    std::vector<Case> cases(3);
    for (Case& each : cases) each = sketch.draw(steps, random);
    for (std::size_t i = 0; i < size * steps; ++i) {
      if (std::ranges::count(hidden, i % size) == 0) shown.push_back(static_cast<int>(i));
      for (Case& each : cases) each[i] = std::ranges::count(hidden, i % size) == 0 ? each[i] : -1;
    }
    const Fit fitted = fit(model_of(sketch), request_for(sketch, cases), {.starts = 1, .rounds = 1});
    const std::set<int> named = undetermined_in(fitted);
    INFO(fitted.model.text(sketch.is_dynamic ? "m.dbn" : "m.qbn"));
    REQUIRE(named == undetermined_by_oracle(sketch, shown, steps));
    REQUIRE((fitted.model.text(sketch.is_dynamic ? "m.dbn" : "m.qbn").find("cannot determine") == std::string::npos) ==
            named.empty());
  });
}
