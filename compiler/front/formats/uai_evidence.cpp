#include <algorithm>

#include "compiler/front/formats/scanner.h"
#include "compiler/front/formats/uai.h"

namespace qbn {

std::vector<UaiCase> read_uai_evidence(const Source& source, const Network& network) {
  Scanner in(source, {.punctuation = "", .line_comment = "#"});
  std::vector<Location> places;
  std::vector<std::size_t> numbers;
  do {
    places.push_back(in.here());
    numbers.push_back(in.count("a variable, a state or findings", ~0U));
  } while (!in.at_end());

  // The file is one record, or a count and then so many. If both fit, records have a line each.
  const auto starts_line = [&](std::size_t i) {
    return places[i - 1].through(places[i]).text().find_first_of("\r\n") != std::string_view::npos;
  };
  std::vector<std::size_t> starts;
  std::size_t end = 1;
  for (; end < numbers.size() && starts.size() < numbers[0]; end += 1 + 2 * numbers[end]) starts.push_back(end);
  const bool is_many = end == numbers.size() && starts.size() == numbers[0] && !starts.empty();
  const bool is_one = numbers.size() == 1 + 2 * numbers[0];
  if (!is_many && !is_one)
    fail(places[0], "expected {0} pairs of a variable and its state, or else {0} such records", numbers[0]);
  if (is_one && !(is_many && std::ranges::all_of(starts, starts_line))) starts = {0};

  const NameIndex names = index_nodes(network);
  std::vector<UaiCase> cases;
  for (const std::size_t start : starts) {
    UaiCase& own = cases.emplace_back(UaiCase{places[start]});
    for (std::size_t i = start + 1; own.findings.size() < numbers[start]; i += 2) {
      const auto id = names.find(std::to_string(numbers[i]));
      if (!id) fail(places[i], "the model has no variable {}", numbers[i]);
      const Node& node = network.nodes[*id];
      const auto state = node.domain->find(std::to_string(numbers[i + 1]));
      if (!state) fail(places[i + 1], "{}", node.domain->no_such_state(places[i + 1].text(), node.name));
      own.findings.emplace_back(*id, *state);
    }
  }
  return cases;
}

}  // namespace qbn
