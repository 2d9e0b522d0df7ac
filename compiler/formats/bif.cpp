#include "compiler/formats/bif.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "compiler/formats/bif_block.h"
#include "compiler/formats/draft.h"
#include "compiler/formats/scanner.h"
#include "compiler/support/limits.h"

namespace qbn {
namespace {

class BifReader {
 public:
  BifReader(const SourcePtr& source, Report& report)
      : in_(*source, {.punctuation = "{}()[],;|\"", .line_comment = "//", .block_comments = true}),
        report_(report),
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
    // A variable may be marked as a function after its block.
    for (BifBlock& block : blocks_) define(block);
    return draft_.finish();
  }

 private:
  static std::vector<Word> words_at(std::span<const Location> places) {
    std::vector<Word> words(places.size());
    std::ranges::transform(places, words.begin(),
                           [](Location place) { return Word{std::string(place.text()), place}; });
    return words;
  }

  void define(BifBlock& block) {
    const Word child{std::string(block.names[0].text()), block.names[0]};
    const auto marked = functions_.find(child.text);
    const std::optional<Location> function = marked == functions_.end() ? block.function : marked->second;
    const auto make = [this, &block, function](const Network& network, const Node& node) -> Distribution {
      if (function) return noisy_max_in(std::move(block), network, node, *function);
      return table_in(std::move(block), network, node, report_);
    };
    draft_.define(child, words_at(std::span(block.names).subspan(1)), {make, !function});
  }

  /// Returns where it says that a node is a function of its rows, as a noisy-MAX is.
  std::optional<Location> read_property(std::string_view wanted, Notes* notes = nullptr) {
    if (in_.accept(';')) return std::nullopt;
    if (!in_.accept("property")) in_.expected(wanted);
    const bool is_function = in_.accept("function");
    const Location text = in_.text_until(';');
    if (notes != nullptr) read_note(text.text(), *notes);
    return is_function ? std::optional(text) : std::nullopt;
  }

  void read_variable() {
    const Location place = in_.name("a variable's name");
    const Word name{checked_name(place), place};
    Notes notes;
    std::vector<Word> states;
    in_.expect('{');
    while (!in_.accept('}')) {
      if (!in_.accept("type")) {
        const auto function = read_property("'type', 'property' or '}'", &notes);
        if (function) functions_.emplace(name.text, *function);
        continue;
      }
      if (!in_.accept("discrete"))
        fail(in_.here(), "{} is {}, and qbnc has only discrete nodes", name.text, in_.here().text());
      states = read_states(name.text);
    }
    if (states.empty()) fail(place, "the variable {} has no type", name.text);
    draft_.declare(name, states, std::move(notes));
  }

  std::vector<Word> read_states(const std::string& owner) {
    in_.expect('[');
    const Location stated = in_.here();
    const std::size_t count = in_.count("states", limits::states);
    in_.expect(']');
    in_.expect('{');
    const std::span<const Location> states = read_names('}', count, "a state or '}'");
    if (states.size() != count || count == 0)
      fail(stated, "{} should have {} states, but {} are listed", owner, count, states.size());
    return words_at(states);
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
    BifBlock& block = blocks_.emplace_back();
    in_.expect('(');
    while (!in_.accept(')')) {
      block.names.push_back(in_.name("a variable's name"));
      if (!in_.accept(',')) in_.accept('|');
    }
    if (block.names.empty()) in_.expected("a variable's name");
    in_.expect('{');
    while (!in_.accept('}')) {
      BifBlock::Entry entry{BifBlock::Entry::Kind::Labelled, in_.here(), block.labels.size(), block.numbers.size()};
      if (in_.accept('(')) {
        std::ranges::copy(read_names(')', block.names.size() - 1, "a state or ')'"), std::back_inserter(block.labels));
      } else if (in_.accept("table")) {
        entry.kind = BifBlock::Entry::Kind::Table;
      } else if (in_.accept("default")) {
        entry.kind = BifBlock::Entry::Kind::Default;
      } else {
        if (const auto function = read_property("a row, 'table', 'default' or '}'")) block.function = function;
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
  }

  Scanner in_;
  Report& report_;
  Draft draft_;
  std::vector<BifBlock> blocks_;
  std::unordered_map<std::string, Location> functions_;
  std::vector<Location> words_;
  std::vector<Location> phrases_;
};

}  // namespace

Network read_bif(const SourcePtr& source, Report& report) { return BifReader(source, report).read(); }

}  // namespace qbn
