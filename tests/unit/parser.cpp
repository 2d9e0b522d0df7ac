// The library's parser on seeded random grammars, against a chart parser and inside-outside that work on the rules
// as they are written.
#include <fmt/format.h>

#include <cmath>
#include <random>
#include <set>

#include "compiler/driver/learner.h"
#include "tests/support/check.h"

using namespace qbn;
using namespace qbn::test;

namespace {

using Sentence = std::vector<std::string>;

struct Rule {
  std::string head;
  Sentence body;
  double p = 0;
};

struct Grammar {
  std::vector<Rule> rules;  ///< A unary rule comes after all the rules for its body.
  std::vector<std::string> roots;

  [[nodiscard]] bool is_category(const std::string& symbol) const {
    return std::ranges::count(rules, symbol, &Rule::head) > 0;
  }

  /// Each head's probabilities become its shares of `counts`, unless it has none.
  void reestimate(std::span<const double> counts) {
    std::map<std::string, double> totals;
    for (std::size_t r = 0; r < rules.size(); ++r) totals[rules[r].head] += counts[r];
    for (std::size_t r = 0; r < rules.size(); ++r) {
      if (totals[rules[r].head] > 0) rules[r].p = counts[r] / totals[rules[r].head];
    }
  }

  /// The rules are written backwards, so that no order of unary rules is a gift.
  [[nodiscard]] std::string text(std::string_view parser, const Sentence& words, bool is_open = false) const {
    std::string all = "import parser\nparam rules = [\n";
    for (std::size_t r = rules.size(); r-- > 0;) {
      all += fmt::format("{{id: r{}, head: {}, body: [{}], p: {}}},\n", r, rules[r].head,
                         fmt::join(rules[r].body, ", "), is_open ? "?" : fmt::format("{}", rules[r].p));
    }
    return all + fmt::format("]\nparam words = [{}]\nuse {}(rules, [{}], words)\n", fmt::join(words, ", "), parser,
                             fmt::join(roots, ", "));
  }

  void read_probabilities(const std::string& text) {
    std::size_t at = 0;
    for (std::size_t r = rules.size(); r-- > 0;) rules[r].p = std::stod(text.substr(at = text.find("p: ", at) + 3));
  }
};

Grammar random_grammar(std::mt19937& random) {
  const Sentence words{"a", "b", "tree"};
  const std::size_t categories = 1 + random() % 4;
  const auto word = [&] { return words[random() % words.size()]; };
  const auto category = [&](std::size_t below) { return fmt::format("K{}", random() % below); };
  const bool is_normal = random() % 5 == 0;
  Grammar grammar;
  for (std::size_t k = 0; k < categories; ++k) {
    const std::string head = fmt::format("K{}", k);
    // The first rule of each lets a derivation end.
    for (std::size_t count = 1 + random() % 4, r = 0; r < count; ++r) {
      Sentence body(is_normal ? (r == 0 ? 1 : 1 + random() % 2) : 1 + random() % (random() % 2 == 0 ? 2 : 4));
      const std::size_t below = r == 0 || body.size() == 1 ? k : categories;
      for (std::string& symbol : body)
        symbol = (is_normal ? body.size() == 1 : below == 0 || random() % 3 == 0) ? word() : category(below);
      grammar.rules.push_back({head, body});
    }
    if (k + 1 == categories || random() % 4 == 0) grammar.roots.push_back(head);
  }
  std::vector<double> weights(grammar.rules.size());
  std::ranges::generate(weights, [&] { return std::uniform_real_distribution(0.2, 1.0)(random); });
  grammar.reestimate(weights);
  return grammar;
}

/// Empty if no short one turns up.
Sentence random_sentence(const Grammar& grammar, std::mt19937& random) {
  constexpr std::size_t longest = 6;
  for (int attempt = 0; attempt < 20; ++attempt) {
    Sentence form{grammar.roots[random() % grammar.roots.size()]};
    for (std::size_t at = 0; form.size() <= longest;) {
      if (at == form.size()) return form;
      const Rule& rule = grammar.rules[random() % grammar.rules.size()];
      if (!grammar.is_category(form[at])) {
        ++at;
      } else if (rule.head == form[at]) {
        form.insert(form.erase(form.begin() + static_cast<std::ptrdiff_t>(at)), rule.body.begin(), rule.body.end());
      }
    }
  }
  return {};
}

class Chart {
 public:
  Chart(const Grammar& grammar, const Sentence& words) : grammar_(grammar) {
    for (std::size_t i = 0; i < words.size(); ++i) items_[{words[i], i, i + 1}] = {1, 0, {words[i]}};
    for (std::size_t length = 1; length <= words.size(); ++length) {
      for (std::size_t i = 0; i + length <= words.size(); ++i) {
        for (std::size_t r = 0; r < grammar.rules.size(); ++r)
          extend({r, &items_[{grammar.rules[r].head, i, i + length}]}, i, i + length);
      }
    }
    for (const std::string& root : grammar.roots) {
      Item& whole = items_[{root, 0, words.size()}];
      probability += whole.inside;
      whole.outside = 1;
      trees.insert(whole.trees.begin(), whole.trees.end());
    }
  }

  double probability = 0;
  std::multiset<std::string> trees;

  /// The outside pass, which adds how often each rule is expected to be used.
  void count_rules(std::span<double> counts) {
    for (auto use = uses_.rbegin(); use != uses_.rend(); ++use) {
      const double share = use->whole->outside * inside_of(*use);
      counts[use->rule] += share / probability;
      for (Item* part : use->parts) part->outside += share / part->inside;
    }
  }

 private:
  struct Item {
    double inside = 0;
    double outside = 0;
    std::vector<std::string> trees;
  };
  struct Use {
    std::size_t rule;
    Item* whole;
    std::vector<Item*> parts;
  };

  [[nodiscard]] double inside_of(const Use& use) const {
    double product = grammar_.rules[use.rule].p;
    for (const Item* part : use.parts) product *= part->inside;
    return product;
  }

  /// Tries each way for the rest of a rule's body to cover the words from `from` to `to`.
  void extend(Use use, std::size_t from, std::size_t to) {
    const Rule& rule = grammar_.rules[use.rule];
    if (use.parts.size() == rule.body.size()) return from == to ? complete(use) : void();
    use.parts.emplace_back();
    for (std::size_t end = from + 1; end <= to; ++end) {
      use.parts.back() = &items_[{rule.body[use.parts.size() - 1], from, end}];
      if (use.parts.back()->inside > 0) extend(use, end, to);
    }
  }

  void complete(const Use& use) {
    use.whole->inside += inside_of(uses_.emplace_back(use));
    std::vector<std::string> texts{"(" + grammar_.rules[use.rule].head};
    for (const Item* part : use.parts) {
      for (const std::string& start : std::exchange(texts, {})) {
        for (const std::string& tree : part->trees) texts.push_back(start + " " + tree);
      }
    }
    for (const std::string& text : texts) use.whole->trees.push_back(text + ")");
  }

  const Grammar& grammar_;
  std::map<std::tuple<std::string, std::size_t, std::size_t>, Item> items_;
  std::vector<Use> uses_;  ///< Parts before wholes.
};

/// One round, with a count of `prior` for each rule. It returns the log-likelihood before it.
double inside_outside(Grammar& grammar, std::span<const Sentence> corpus, double prior) {
  std::vector<double> counts(grammar.rules.size(), prior);
  double log_likelihood = 0;
  for (const Sentence& words : corpus) {
    Chart chart(grammar, words);
    chart.count_rules(counts);
    log_likelihood += std::log(chart.probability);
  }
  grammar.reestimate(counts);
  return log_likelihood;
}

void for_random_grammars(int count, const std::function<void(Grammar&, const Sentence&, std::mt19937&)>& check) {
  for (int seed = oracle::first_seed(); seed < oracle::first_seed() + oracle::model_count(count); ++seed) {
    std::mt19937 random(seed);
    Grammar grammar = random_grammar(random);
    const Sentence words = random_sentence(grammar, random);
    INFO("seed ", seed, "\n", grammar.text("parser", words));
    if (!words.empty()) check(grammar, words, random);
  }
}

/// Returns the log-likelihood at the start, and the grammar as the fitted text has it.
std::pair<double, Grammar> fit_grammar(Grammar grammar, std::span<const Sentence> corpus, const FitOptions& options) {
  std::string lines = "words\n";
  for (const Sentence& words : corpus) lines += fmt::format("{}\n", fmt::join(words, " "));
  const TemporaryFolder folder;
  const Request request{.data = folder.write("corpus.csv", lines), .engine = Engine::Interpreter};
  const std::string text = grammar.text("probabilistic_parser", corpus[0], !options.refit);
  Learner learner(parse_model(make_source("model.qbn", text)), options.refit);
  const auto data = learner.read_data(request, "");
  const learn::Expectation expectation = learner.expectation(data, request);
  const double log_likelihood = expectation().log_likelihood;
  EachLine ignored([](const Line&) {});
  learner.fit(expectation, {learner.parameters.network, *data}, {options}, ignored);
  grammar.read_probabilities(learner.write("model.qbn").text);
  return {log_likelihood, grammar};
}

void check_same_probabilities(const Grammar& ours, const Grammar& theirs) {
  for (std::size_t r = 0; r < ours.rules.size(); ++r) REQUIRE(std::abs(ours.rules[r].p - theirs.rules[r].p) < 1e-4);
}

}  // namespace

TEST_CASE("random grammars: counts, trees and probabilities are those of a chart parser") {
  for_random_grammars(150, [](Grammar& grammar, Sentence words, std::mt19937& random) {
    if (random() % 4 == 0) std::swap(words[0], words[random() % words.size()]);
    INFO(fmt::format("{}", fmt::join(words, " ")));
    const Chart chart(grammar, words);
    const Request request{.engine = Engine::Interpreter};
    for (const char* parser : {"parser", "probabilistic_parser"}) {
      const Network network = network_from(grammar.text(parser, words));
      REQUIRE(ask(network, "count", request).lines.at(0).texts.at("count") == std::to_string(chart.trees.size()));
      std::multiset<std::string> trees;
      for (const Reply& line : ask(network, "solutions(tree)", request).lines) trees.insert(line.texts.at("tree"));
      REQUIRE(trees == chart.trees);
    }
    const Replies evidence = ask(grammar.text("probabilistic_parser", words), "evidence", request);
    if (chart.trees.empty()) {
      REQUIRE(evidence.status == Status::Impossible);
      REQUIRE(evidence.message.find("stdlib") == std::string::npos);
    } else {
      REQUIRE(evidence.lines.at(0).numbers.at("log_evidence") == doctest::Approx(std::log(chart.probability)));
    }
  });
}

TEST_CASE("random grammars: fitting is inside-outside") {
  for_random_grammars(25, [](Grammar& grammar, const Sentence& first, std::mt19937& random) {
    std::vector<Sentence> corpus{first};
    for (int i = 0; i < 12; ++i) corpus.push_back(random_sentence(grammar, random));
    std::erase(corpus, Sentence{});
    if (std::ranges::any_of(grammar.rules, [](const Rule& rule) { return rule.p < 1; })) {
      const auto [log_likelihood, after_a_round] =
          fit_grammar(grammar, corpus, {.refit = true, .prior = 0, .rounds = 1});
      REQUIRE(log_likelihood == doctest::Approx(inside_outside(grammar, corpus, 0)));
      check_same_probabilities(after_a_round, grammar);
    }
    // From no numbers at all, it must end where a further round changes nothing.
    const Grammar learnt = fit_grammar(grammar, corpus, {.starts = 1, .tolerance = 1e-12}).second;
    inside_outside(grammar = learnt, corpus, 1);
    check_same_probabilities(learnt, grammar);
  });
}
