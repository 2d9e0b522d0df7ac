#include "tests/support/sketch.h"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace oracle {
namespace {

int below(std::mt19937& random, int end) { return static_cast<int>(random() % end); }

void write_list(std::ostream& out, const std::vector<Real>& numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) out << (i == 0 ? "[" : ", ") << numbers[i];
  out << ']';
}

void write_table(std::ostream& out, const Sketch::Table& table, const std::vector<int>& sizes) {
  const int size = static_cast<int>(sizes.size());
  const auto write_row = [&](const std::vector<Real>& row) { table.is_open ? void(out << '?') : write_list(out, row); };
  if (table.parents.empty()) return write_row(table.rows[0]);
  out << "table(";
  for (const int parent : table.parents)
    out << (parent == table.parents[0] ? "" : ", ") << (parent < 0 ? "prev n" : "n") << (parent + size) % size;
  out << ") {\n";
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    std::size_t stride = table.rows.size();
    for (const int parent : table.parents) {
      const int states = sizes[(parent + size) % size];
      out << (parent == table.parents[0] ? "  " : ", ") << row / (stride /= states) % states + 1;
    }
    out << " -> ";
    write_row(table.rows[row]);
    out << '\n';
  }
  out << '}';
}

}  // namespace

std::vector<Real> random_row(std::mt19937& random, int states) {
  std::vector<int> hundredths(states, 5);
  for (int left = 100 - 5 * states, share = 0; left > 0; left -= share)
    hundredths[below(random, states)] += share = 1 + below(random, left);
  std::vector<Real> row(states);
  std::ranges::transform(hundredths, row.begin(), [](int each) { return each / 100.0L; });
  return row;
}

Sketch random_sketch(std::mt19937& random, bool is_dynamic, bool selects) {
  Sketch sketch{is_dynamic, std::vector<int>(is_dynamic ? 2 : 3 + below(random, 3))};
  const int size = static_cast<int>(sketch.sizes.size());
  for (int& states : sketch.sizes) states = below(random, 4) == 0 ? 3 : 2;
  for (int node = 0; node < size; ++node) {
    const auto add_table = [&](bool is_later) {
      Sketch::Table table{node, is_later, {}, {}, below(random, 2) == 0};
      int rows = 1;
      for (int parent = is_later ? -size : 0; parent < node && table.parents.size() < 2; ++parent) {
        if (below(random, 2) == 0 && parent != node - size) continue;
        table.parents.push_back(parent);
        rows *= sketch.sizes[(parent + size) % size];
      }
      while (rows-- > 0) table.rows.push_back(random_row(random, sketch.sizes[node]));
      sketch.tables.push_back(table);
    };
    add_table(false);
    if (is_dynamic && (node == 0 || below(random, 2) == 0)) add_table(true);
  }
  if (selects) {
    const int node = below(random, size);
    std::vector<Real> weights = random_row(random, sketch.sizes[node]);
    if (below(random, 2) == 0) std::ranges::fill(weights, 1), weights[0] = 0;
    sketch.selection = {node, (node + 1 + below(random, size - 1)) % size, weights};
  }
  return sketch;
}

std::string Sketch::text() const {
  std::ostringstream out;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    out << "node n" << tables[i].node << ": 1.." << sizes[tables[i].node] << " ~ ";
    const bool has_later = i + 1 < tables.size() && tables[i + 1].is_later;
    write_table(out, tables[i + (has_later ? 1 : 0)], sizes);
    if (has_later) write_table(out << " initially ", tables[i++], sizes);
    out << '\n';
  }
  if (selection && selection->weights[0] == 0) {
    out << "observe n" << selection->other << " != 1 || n" << selection->node << " != 1\n";
  } else if (selection) {
    write_list(out << "weigh if n" << selection->other << " != 1 then 1 else ", selection->weights);
    out << "[n" << selection->node << "]\n";
  }
  return out.str();
}

Worlds Sketch::worlds(int steps) const {
  const int size = static_cast<int>(sizes.size());
  Worlds all{{{}, 1}};
  for (int place = 0; place < steps * size; ++place) {
    const int node = place % size;
    const int first = place - node;
    const Table* table = nullptr;
    for (const Table& each : tables) table = each.node == node && (first > 0 || !each.is_later) ? &each : table;
    Worlds longer;
    for (const auto& [world, p] : all) {
      std::size_t row = 0;
      for (const int parent : table->parents) row = row * sizes[(parent + size) % size] + world[first + parent];
      for (int state = 0; state < sizes[node]; ++state) {
        World next = world;
        next.push_back(state);
        const bool is_weighed = selection && node + 1 == size && next[first + selection->other] == 0;
        const Real weight = is_weighed ? selection->weights[next[first + selection->node]] : 1;
        longer.emplace_hint(longer.end(), std::move(next), p * table->rows[row][state] * weight);
      }
    }
    all = std::move(longer);
  }
  const Real sum = total(all);
  for (auto& [world, p] : all) p /= sum;
  return all;
}

Real Sketch::log_likelihood(const std::vector<Case>& cases) const {
  std::map<Case, int> repeats;
  for (const Case& each : cases) ++repeats[each];
  std::map<std::size_t, Worlds> by_length;
  Real sum = 0;
  for (const auto& [cells, count] : repeats) {
    Worlds& all = by_length[cells.size()];
    if (all.empty()) all = worlds(static_cast<int>(cells.size() / sizes.size()));
    Real p = 0;
    for (const auto& [world, share] : all)
      p += std::ranges::equal(cells, world, [](int cell, int state) { return cell < 0 || cell == state; }) ? share : 0;
    sum += count * std::log(p);
  }
  return sum;
}

Case Sketch::draw(int steps, std::mt19937& random) const {
  Real left = std::uniform_real_distribution<double>()(random);
  Case last;
  for (const auto& [world, p] : worlds(steps)) {
    if (p > 0) last = world;
    left -= p;
    if (left < 0) break;
  }
  return last;
}

}  // namespace oracle
