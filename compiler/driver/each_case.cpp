#include "compiler/driver/each_case.h"

#include <array>
#include <functional>

#include "compiler/ir/findings.h"
#include "runtime/interrupt.h"

namespace qbn {
Cases::Cases(Question& question) : question_(question) {
  if (has_data(question.request)) {
    reader = std::make_unique<CaseReader>(question.request, question.network);
    reader->marks_unknown_states = question.method == Method::Exact;
    question.heading.many_cases = true;
    question.heading.labels = {"row"};
    question.heading.kept = reader->kept_names();
  }
  question.answers.begin(question.network, question.heading);
}

void Cases::for_each(const std::function<bool(const Line&)>& solve) {
  Network& network = question_.network;
  const std::size_t own = network.observations.size();
  for_each_in_batches(
      1, [](const Batch&) {},
      [&](int, Row row, const Line& line, Page&) {
        add_findings(network, row);
        const bool possible = solve(line);
        network.observations.resize(own);
        return possible;
      });
}

void Cases::for_each_in_batches(std::size_t most, const std::function<void(const Batch&)>& prepare,
                                const std::function<bool(int, Row, const Line&, Page&)>& solve) {
  const auto page = question_.answers.page();
  if (!reader) {
    prepare({std::array<Row, 1>{}, 1});
    if (!solve(0, {}, {}, *page)) throw_impossible(question_.network);
    return page->commit();
  }
  std::vector<Row> rows;
  for (CaseBlock block; reader->read(block, most); page->commit()) {
    rows.clear();
    for (std::size_t r = 0; r < block.rows; ++r) rows.push_back({columns(), block.row(r), block.sets.get()});
    prepare({rows, reader->rows_left() + static_cast<double>(block.rows)});
    for (std::size_t r = 0; r < block.rows; ++r) {
      Line line{.kept = block.kept_in(r), .labels = {block.first_row + r + 1}};
      line.impossible = !solve(static_cast<int>(r), rows[r], line, *page);
      if (!line.impossible) continue;
      page->add(line);
      note_impossible(block, r);
    }
    question_.answers.progress(reader->share_read());
    runtime::poll();
  }
  finish();
}

void Cases::note_impossible(const CaseBlock& block, std::size_t row) {
  if (impossible_++ > 0) return;
  first_line_ = block.lines[row];
  first_sets_ = block.sets;
  first_cells_.assign(block.row(row).begin(), block.row(row).end());
}

void Cases::finish() {
  if (reader) reader->throw_if_marked();
  if (impossible_ == 0) return;
  Network network = question_.network;
  add_findings(network, {columns(), first_cells_, first_sets_.get()});
  const Source place{reader->path(), {}, first_line_};
  const std::string others = impossible_ > 1 ? fmt::format(" (like that of {} more)", impossible_ - 1) : "";
  throw_impossible(network, whole(place), "the evidence of this row is impossible" + others);
}

}  // namespace qbn
