// The one table of questions and options, in table.cpp. Every interface, the help and the checks on a call read it.
#pragma once

#include <qbn/options.h>

#include "compiler/driver/question.h"

namespace qbn {

/// What a model must have. Possibility needs no numbers, and the last two keep a dynamic network rolled up.
enum class Subject : std::uint8_t { Possibility, Probability, Series, Agent };

/// Which nodes a question may be asked about, if it is not about a condition.
enum class Targets : std::uint8_t { None, Any, Named, Condition };

struct Answerer {
  void (*answer)(Question&) = nullptr;
  runtime::Program (*program)(const Question&) = nullptr;  ///< For --emit; null if there is no single one.
};

struct QuestionRow {
  Ask ask;
  std::string_view name;
  std::string_view help;
  Heading::Body body;
  Subject subject;
  Targets targets;
  Answerer exact;
  Answerer otherwise;  ///< For any other method; empty if it is always exact.

  [[nodiscard]] Method default_method() const { return subject == Subject::Agent ? Method::Policy : Method::Exact; }
};

/// A question as a call asks it.
struct Use {
  const QuestionRow& question;
  Method method;
};

/// An option's text, and what it spells.
struct OptionValue {
  std::string text;
  std::uint64_t whole = 0;  ///< Also the position of a choice, or 1 for a switch.
  double real = 0;
  bool appends = false;
};

/// The member of Options that an option sets.
struct Field {
  Option::Part part;
  void (*store)(Options&, const OptionValue&);
  /// Nothing if both have the same there; otherwise the number that the first has, or 0 if it is no number.
  std::optional<double> (*difference)(const Options&, const Options&);
};

struct OptionRow {
  Option option;  ///< With no name, its help is the title of the rows that follow.
  Field field{};
  std::string_view purpose;       ///< The next, in words.
  bool (*serves)(Use) = nullptr;  ///< Null if it serves every question.
};

std::span<const QuestionRow> question_table();
std::span<const OptionRow> option_table();

constexpr std::array<std::string_view, 8> method_names{"exact",  "ancestral",       "weighted", "gibbs",
                                                       "neural", "neural-weighted", "policy",   "neural-local"};
inline std::string_view name_of(Method method) { return method_names.at(static_cast<std::size_t>(method)); }

/// An unknown name is an Error with the status `otherwise`.
const QuestionRow& find_question(const Query& query, Status otherwise);

/// The ranges of the options, and whether the data suits the network.
void check_request(const Request& request, const Network& network);
/// Each option that is given must matter to at least one of the questions.
void refuse_idle_options(const Request& request, std::span<const Use> uses);
/// For a job that asks no question. Options for every command are welcome too.
void refuse_options_but(const Request& request, std::string_view job, std::initializer_list<std::string_view> taken);

}  // namespace qbn
