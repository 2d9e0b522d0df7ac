#include "compiler/front/formats/dimacs.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "compiler/front/formats/scanner.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace {

std::optional<std::int64_t> integer_in(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

class DimacsReader {
 public:
  DimacsReader(const SourcePtr& source, Report& report)
      : source_(*source), report_(report), network_{.sources = {source}} {}

  Network run() {
    const std::string_view text = source_.text;
    for (std::size_t start = 0; start < text.size(); start = end_ + 1) {
      end_ = position_ = start;
      while (end_ < text.size() && text[end_] != '\n' && text[end_] != '\r') ++end_;
      const Location first = word();
      // SATLIB's files end with a percent sign and a stray 0.
      if (first.text() == "%") break;
      if (first.length > 0) read_line(first);
    }
    if (header_.source == nullptr)
      fail(span(0, 0), "expected a line such as 'p cnf 3 2', for 3 variables and 2 clauses");
    if (!clause_.empty()) end_clause();
    if (clauses_ < declared_)
      fail(header_, "this promises {} clauses, but the file ends after {}; it may be cut short", declared_, clauses_);
    if (clauses_ > declared_)
      report_.warn(header_, fmt::format("this promises {} clauses, but there are {}", declared_, clauses_));
    for (const auto& [start, end] : comments_) {
      std::tie(position_, end_) = std::pair(start, end);
      report_.attempt([&] { read_comment(); });
    }
    check_names();
    name_clauses();
    add_weights();
    network_.order = network_.all_nodes();
    network_.queries = {{weights_.empty() ? "count" : "evidence"}};
    return std::move(network_);
  }

 private:
  [[nodiscard]] Location span(std::size_t from, std::size_t to) const {
    return {&source_, static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to - from)};
  }

  /// Empty at the end of the line.
  Location word() {
    const auto is_space = [&] { return static_cast<unsigned char>(source_.text[position_]) <= ' '; };
    while (position_ < end_ && is_space()) ++position_;
    const std::size_t start = position_;
    while (position_ < end_ && !is_space()) ++position_;
    return span(start, position_);
  }

  [[noreturn]] static void expected(std::string_view what, Location found) {
    if (found.length == 0) fail(found, "expected {}, but the line ends here", what);
    fail(found, "expected {}, found '{}'", what, found.text().substr(0, 40));
  }

  std::uint64_t count(std::string_view what, std::uint64_t limit) {
    const Location place = word();
    const std::optional<std::int64_t> value = integer_in(place.text());
    if (!value || *value < 0) expected(fmt::format("the number of {}", what), place);
    if (static_cast<std::uint64_t>(*value) > limit) exceed(place, limit, "{}", what);
    return *value;
  }

  [[nodiscard]] std::int32_t literal_at(Location place) const {
    const std::optional<std::int64_t> value = integer_in(place.text());
    if (!value) expected("a variable's number, with a minus sign for its negation", place);
    if (*value > std::ssize(network_.nodes) || *value < -std::ssize(network_.nodes))
      fail(place, "there is no variable {}: the 'p' line declares {}", place.text().substr(*value < 0 ? 1 : 0),
           network_.nodes.size());
    return static_cast<std::int32_t>(*value);
  }

  void read_line(Location first) {
    if (first.text()[0] == 'c') return void(comments_.emplace_back(position_, end_));
    if (first.text() == "p") return read_header(first);
    if (first.text() == "w" || first.text() == "vp")
      fail(first,
           "these lines have had several meanings; write 'c p weight LITERAL WEIGHT 0' and 'c p show VARIABLES 0'");
    if (header_.source == nullptr) expected("a line such as 'p cnf 3 2' before the clauses", first);
    for (Location place = first; place.length > 0; place = word()) {
      if (clause_.empty()) start_ = place.offset;
      last_ = place.offset + place.length;
      const std::int32_t literal = literal_at(place);
      literal == 0 ? end_clause() : clause_.push_back(literal);
    }
  }

  void read_header(Location first) {
    if (header_.source != nullptr) fail(first, "this is a second 'p' line");
    if (const Location kind = word(); kind.text() != "cnf") expected("'cnf'", kind);
    const std::uint64_t variables = count("variables", limits::nodes);
    declared_ = count("clauses", limits::list_length);
    header_ = span(first.offset, position_);
    const DomainPtr truths = truth_domain();
    const std::array values{std::make_shared<const std::vector<double>>(std::vector{0.0, 1.0}),
                            std::make_shared<const std::vector<double>>(std::vector{1.0, 0.0})};
    while (network_.nodes.size() < variables) {
      for (const StateValues& own : values) tests_.push_back(make_lookup(NodeId(network_.nodes.size()), own));
      network_.nodes.push_back(
          {std::to_string(network_.nodes.size() + 1), header_, truths, {}, Table{{1, 1}, {header_}}, true});
    }
  }

  void end_clause() {
    if (++clauses_ > limits::list_length) exceed(span(start_, last_), limits::list_length, "clauses");
    if (clauses_ % 4096 == 0) runtime::poll();
    std::vector<ExprPtr> tests;
    tests.reserve(clause_.size());
    for (const std::int32_t literal : clause_)
      tests.push_back(tests_[2 * (std::abs(literal) - 1) + (literal < 0 ? 1 : 0)]);
    network_.observations.push_back({make_expr(Operation::Or, std::move(tests)), span(start_, last_)});
    literals_.insert(literals_.end(), clause_.begin(), clause_.end());
    literals_.push_back(0);
    clause_.clear();
  }

  /// A conflict then speaks of features, and not of numbers.
  void name_clauses() {
    auto literal = literals_.begin();
    for (Observation& clause : network_.observations) {
      for (; *literal != 0; ++literal)
        clause.text.append(clause.text.empty() ? "" : " || ")
            .append(*literal < 0 ? "!" : "")
            .append(network_.nodes[std::abs(*literal) - 1].name);
      if (++literal, clause.text.empty()) clause.text = "false";
    }
  }

  void read_comment() {
    const Location first = word();
    const Location second = word();
    const std::optional<std::int64_t> number =
        integer_in(first.text().substr(0, first.length - (first.text().ends_with('$') ? 1 : 0)));
    if (first.text() == "p" && second.text() == "weight") return read_weight();
    if ((first.text() == "p" && second.text() == "show") || (first.text() == "ind" && integer_in(second.text()))) {
      projection_ = first;
      for (Location place = first.text() == "p" ? word() : second; place.length > 0 && place.text() != "0";
           place = word())
        network_.projection.emplace_back(std::abs(literal_at(place)) - 1);
    } else if (number && *number >= 1 && *number <= std::ssize(network_.nodes) && second.length > 0) {
      Node& node = network_.nodes[*number - 1];
      node.location = span(second.offset, second.offset + trim(span(second.offset, end_).text()).size());
      node.name = checked_name(node.location.text(), node.location);
    }
  }

  void read_weight() {
    const Location place = word();
    const std::int32_t literal = literal_at(place);
    if (literal == 0) expected("a literal", place);
    const Location written = word();
    const std::size_t stroke = written.text().find('/');
    const std::optional<double> above = parse_number(written.text().substr(0, stroke));
    const std::optional<double> below =
        stroke == std::string_view::npos ? 1 : parse_number(written.text().substr(stroke + 1));
    if (!above || !below || !std::isfinite(*above / *below) || *above / *below < 0)
      expected("a weight of at least 0", written);
    if (!weights_.try_emplace(literal, *above / *below, written).second)
      fail(place, "this literal has a weight already");
  }

  void check_names() {
    std::map<std::string_view, std::size_t> numbers;
    for (std::size_t number = 1; const Node& node : network_.nodes) {
      if (const auto [other, is_new] = numbers.try_emplace(node.name, number); !is_new) {
        report_.error(
            node.location.offset == header_.offset ? network_.nodes[other->second - 1].location : node.location,
            fmt::format("the variables {} and {} are both called '{}'", other->second, number, node.name));
      }
      ++number;
    }
    remove_repeats(network_.projection);
    if (projection_.source != nullptr && network_.projection.empty())
      report_.error(projection_, "this projection has no variables");
    if (network_.projection.size() == network_.nodes.size()) network_.projection.clear();
  }

  /// Each variable gets its shares, and a factor restores their sum, so that the evidence is the weighted count.
  void add_weights() {
    if (weights_.empty()) return;
    if (!network_.projection.empty()) fail(projection_, "a weighted count cannot also be projected");
    for (const NodeId id : network_.all_nodes()) {
      const auto weight_of = [&](std::int32_t literal) {
        if (weights_.contains(literal)) return weights_.at(literal).first;
        if (!weights_.contains(-literal)) return 1.0;
        const auto [other, place] = weights_.at(-literal);
        if (other > 1) fail(place, "a weight above 1 needs one for the literal {} too", literal);
        return 1 - other;
      };
      const double off = weight_of(-static_cast<std::int32_t>(id + 1));
      const double on = weight_of(static_cast<std::int32_t>(id + 1));
      const double sum = off + on;
      if (!std::isfinite(sum)) fail(header_, "the weights of the variable {} are too large", id + 1);
      Node& node = network_.nodes[id];
      node.quasi = false;
      node.distribution = Table{sum > 0 ? std::vector{off / sum, on / sum} : std::vector{0.5, 0.5}, {node.location}};
      if (sum != 1) network_.potentials.push_back({{id}, {sum, sum}, node.location});
    }
  }

  const Source& source_;
  Report& report_;
  Network network_;
  std::size_t position_ = 0;
  std::size_t end_ = 0;  ///< Of the line.
  Location header_;
  Location projection_;
  std::uint64_t declared_ = 0;
  std::uint64_t clauses_ = 0;
  std::vector<ExprPtr> tests_;  ///< By variable: that it is true, and that it is false.
  std::vector<std::int32_t> clause_;
  std::size_t start_ = 0;  ///< Of that clause, and so is the next.
  std::size_t last_ = 0;
  std::vector<std::int32_t> literals_;  ///< Of all clauses, each with its 0.
  /// They may come before the variables are declared.
  std::vector<std::pair<std::size_t, std::size_t>> comments_;
  std::map<std::int32_t, std::pair<double, Location>> weights_;
};

}  // namespace

Network read_dimacs(const SourcePtr& source, Report& report) { return DimacsReader(source, report).run(); }

}  // namespace qbn
