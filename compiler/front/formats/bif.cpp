#include "compiler/front/formats/bif.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/front/formats/draft.h"
#include "compiler/front/formats/scanner.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

/// A `probability` block as written. Its labels mean something only once the parents are declared.
struct Block {
  struct Entry {
    enum class Kind : std::uint8_t { Labelled, Table, Default } kind;
    Location location;
    std::size_t first_label;
    std::size_t first_number;
  };

  Location child;
  std::vector<Entry> entries;  ///< With one more at the end, to close the last.
  std::vector<Location> labels;
  std::vector<double> numbers;

  [[nodiscard]] std::span<const double> numbers_of(std::size_t i, std::size_t count) const {
    const std::size_t found = entries[i + 1].first_number - entries[i].first_number;
    if (found != count) fail(entries[i].location, "expected {} probabilities, found {}", count, found);
    return std::span(numbers).subspan(entries[i].first_number, count);
  }

  [[nodiscard]] std::size_t row_of(std::size_t i, const Network& network, const Node& node) const {
    std::size_t next = entries[i].first_label;
    if (const std::size_t found = entries[i + 1].first_label - next; found != node.parents.size())
      fail(entries[i].location, "this row has {} labels, but {} has {} parents", found, node.name, node.parents.size());
    std::size_t row = 0;
    for (const NodeId id : node.parents) {
      const Node& parent = network.nodes[id];
      const Location label = labels[next++];
      const auto state = parent.domain->find(label.text());
      if (!state) fail(label, "{}", parent.domain->no_such_state(label.text(), parent.name));
      row = row * parent.states() + *state;
    }
    return row;
  }

  /// Puts each row in its place in the table.
  Distribution operator()(const Network& network, const Node& node) const {
    const std::size_t states = node.states();
    const auto rows = static_cast<std::size_t>(combinations(network, node.parents));
    Table table{std::vector<double>(rows * states), std::vector<Location>(rows)};
    const auto set_row = [&](std::size_t row, std::size_t i, std::span<const double> from, std::size_t stride) {
      if (std::exchange(table.rows[row], entries[i].location).source != nullptr)
        fail(entries[i].location, "this row of {} is given twice", node.name);
      for (std::size_t s = 0; s < states; ++s) table.probabilities[row * states + s] = from[s * stride];
    };
    std::optional<std::size_t> fallback;
    for (std::size_t i = 0; i + 1 < entries.size(); ++i) {
      if (entries[i].kind == Entry::Kind::Labelled) {
        const std::size_t row = row_of(i, network, node);
        set_row(row, i, numbers_of(i, states), 1);
      } else if (entries[i].kind == Entry::Kind::Table) {
        // Here the child is the slowest index.
        for (std::size_t row = 0; row < rows; ++row) set_row(row, i, numbers_of(i, rows * states).subspan(row), rows);
      } else if (std::exchange(fallback, i)) {
        fail(entries[i].location, "{} has two default rows", node.name);
      }
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (table.rows[row].source != nullptr) continue;
      if (!fallback && node.parents.empty()) fail(child, "{} has no probabilities", node.name);
      if (!fallback)
        fail(child, "{} has no row for {}", node.name,
             describe(network, node.parents, combination_at(network, node.parents, row)));
      set_row(row, *fallback, numbers_of(*fallback, states), 1);
    }
    return table;
  }
};

Word word_at(Location place) { return {std::string(place.text()), place}; }

class BifReader {
 public:
  BifReader(const SourcePtr& source, Report& report)
      : in_(*source, {.punctuation = "{}(),;|\"", .line_comment = "//", .block_comments = true}),
        draft_(source, report) {}

  Network read() {
    while (!in_.at_end()) {
      if (in_.accept("variable")) {
        read_variable();
      } else if (in_.accept("probability")) {
        read_block();
      } else if (in_.accept("network")) {
        in_.text_until('{');
        while (!in_.accept('}')) read_property("'property' or '}'");
      } else if (!in_.accept(';')) {
        in_.expected("'network', 'variable' or 'probability'");
      }
    }
    return draft_.finish();
  }

 private:
  /// `owner` is the variable that it is about, if any.
  void read_property(std::string_view wanted, std::string_view owner = {}, Notes* notes = nullptr) {
    if (in_.accept(';')) return;
    const Location start = in_.here();
    if (!in_.accept("property")) in_.expected(wanted);
    const bool is_function = in_.accept("function");
    const std::string_view text = in_.text_until(';').text();
    // Such a node lists only some rows, and no specification says how they give the others.
    if (is_function && !owner.empty())
      fail(in_.since(start), "{} is given by 'function {}', which BIF does not define; save it with its full table",
           owner, trim(text));
    if (notes != nullptr) read_note(text, *notes);
  }

  void read_variable() {
    const Word name = word_at(in_.name("a variable's name"));
    Notes notes;
    std::vector<Word> states;
    in_.expect('{');
    while (!in_.accept('}')) {
      if (in_.accept("type")) {
        states = read_type(name.text);
      } else {
        read_property("'type', 'property' or '}'", name.text, &notes);
      }
    }
    if (states.empty()) fail(name.location, "the variable {} has no type", name.text);
    draft_.declare(name, states, std::move(notes));
  }

  std::vector<Word> read_type(const std::string& owner) {
    // Elsewhere brackets are letters, as in the intervals that bnlearn writes: [0_5] and _5_9].
    in_.set_punctuation("[]", true);
    if (!in_.accept("discrete"))
      fail(in_.here(), "{} is {}, and qbnc has only discrete nodes", owner, in_.here().text());
    in_.expect('[');
    const Location stated = in_.here();
    const std::size_t count = in_.count("states", limits::states);
    in_.expect(']');
    in_.set_punctuation("[]", false);
    in_.expect('{');
    const std::span<const Location> states = read_names('}', count, "a state or '}'");
    if (states.size() != count || count == 0)
      fail(stated, "{} should have {} states, but {} are listed", owner, count, states.size());
    std::vector<Word> words(count);
    std::ranges::transform(states, words.begin(), word_at);
    return words;
  }

  /// Names up to `close`. If there are commas and too many words, the names have spaces in them.
  std::span<const Location> read_names(char close, std::size_t count, std::string_view what) {
    words_.clear();
    phrases_.clear();
    for (bool after_comma = true; !in_.accept(close); after_comma = in_.accept(',')) {
      words_.push_back(in_.name(what));
      if (after_comma) phrases_.push_back(words_.back());
      phrases_.back() = phrases_.back().through(words_.back());
    }
    return words_.size() > count && phrases_.size() == count && (count > 1 || close == ')') ? phrases_ : words_;
  }

  void read_block() {
    in_.expect('(');
    Block block{in_.name("a variable's name")};
    std::vector<Word> parents;
    while (true) {
      if (!in_.accept(',')) in_.accept('|');
      if (in_.accept(')')) break;
      parents.push_back(word_at(in_.name("a variable's name")));
    }
    in_.expect('{');
    while (!in_.accept('}')) {
      Block::Entry entry{Block::Entry::Kind::Labelled, in_.here(), block.labels.size(), block.numbers.size()};
      if (in_.accept('(')) {
        std::ranges::copy(read_names(')', parents.size(), "a state or ')'"), std::back_inserter(block.labels));
      } else if (in_.accept("table")) {
        entry.kind = Block::Entry::Kind::Table;
      } else if (in_.accept("default")) {
        entry.kind = Block::Entry::Kind::Default;
      } else {
        read_property("a row, 'table', 'default' or '}'", block.child.text());
        continue;
      }
      while (!in_.accept(';')) {
        block.numbers.push_back(in_.number());
        in_.accept(',');
      }
      entry.location = in_.since(entry.location);
      block.entries.push_back(entry);
    }
    block.entries.push_back({{}, {}, block.labels.size(), block.numbers.size()});
    Word child = word_at(block.child);
    draft_.define(std::move(child), std::move(parents), {std::move(block), true});
  }

  Scanner in_;
  Draft draft_;
  std::vector<Location> words_;
  std::vector<Location> phrases_;
};

}  // namespace

Network read_bif(const SourcePtr& source, Report& report) { return BifReader(source, report).read(); }

}  // namespace qbn
