#include "compiler/apps/cli/help.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <sstream>

#include "compiler/apps/cli/arguments.h"

namespace qbn::cli {
namespace {

namespace po = boost::program_options;

constexpr std::string_view purpose = "answers questions about discrete probabilistic models";

constexpr std::string_view usage = R"(  qbnc run MODEL [options]             answer the model's questions
  qbnc learn DATA -o FILE              learn a whole model from a CSV file
  qbnc fit MODEL --data FILE -o FILE   learn its numbers from data
  qbnc build MODEL -o NAME             compile it to NAME.o and NAME.h, for C
  qbnc check MODEL...                  report every error and warning
  qbnc test MODEL...                   run the model's assertions
  qbnc draw MODEL                      write the network, or one solution, as DOT or SVG
  qbnc convert MODEL -o FILE           write it in the format that the file's extension gives
  qbnc manual, qbnc completion         print this as a man page; print completion for bash

Models: .qbn, .dbn, .bif, .net, .xdsl, .xmlbif, .uai and .pomdp, gzipped or not.
)";

constexpr std::string_view examples = R"(  qbnc run examples/sprinkler.qbn --observe sprinkler=true
  qbnc run examples/parser.qbn -D 'words=[flies, like, time]'
  qbnc run examples/queens.qbn --query solutions --limit 3
  qbnc run alarm.bif.gz --query mpe --top 3 --observe BP=LOW
  qbnc run alarm.bif.gz --data patients.csv --keep id --format csv
  qbnc run alarm.bif.gz --method weighted --samples 1e7 --observe BP=LOW
  qbnc learn examples/bakery.csv -o bakery.qbn --target crumb --folds 5
  qbnc fit examples/bakery.qbn --data examples/bakery.csv -o learnt.qbn --folds 5 --target crumb
  qbnc run examples/umbrella.dbn --data days.csv --query filter --steps 3
  qbnc run examples/maze.dbn --query simulate --method neural --cycles 10000 --trials 300
  qbnc build examples/sprinkler.qbn --inputs sky,sprinkler --outputs rain -o lawn
)";

constexpr std::string_view statuses =
    "0 answered, 1 a fault in the model, data or evidence, 2 a wrong call,\n3 impossible evidence, 4 past a limit.\n";

std::string roff(std::string_view text) {
  return boost::replace_all_copy(boost::replace_all_copy(std::string(text), "-", "\\-"), "'", "\\(aq");
}

std::string question_lines() {
  std::string lines;
  for (const QuestionInfo& question : all_questions())
    lines += fmt::format("  {:<12}{}\n", question.name, question.help);
  return lines;
}

std::string help_text() {
  constexpr unsigned line_length = 100;
  po::options_description all(line_length);
  for (auto option = all_options().begin(); option != all_options().end();) {
    const std::string title(option->section);
    po::options_description section(title, line_length);
    for (; option != all_options().end() && option->section == title; ++option) describe(*option, section);
    all.add(section);
  }
  std::ostringstream options;
  options << all;
  return fmt::format("qbnc {}.\n\nUsage:\n{}\nExamples:\n{}\nQuestions:\n{}{}\nExit status: {}", purpose, usage,
                     examples, question_lines(), options.str(), statuses);
}

std::string manual_text() {
  std::string options;
  std::string_view section;
  for (const Option& option : all_options()) {
    if (option.section != section) options += fmt::format(".SS {}\n", section = option.section);
    const std::string names =
        fmt::format("--{}{}{}", option.name, letter_of(option).empty() ? "" : ", -", letter_of(option));
    options += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(names), option.value, roff(option.help));
  }
  return fmt::format(
      ".TH QBNC 1\n.SH NAME\nqbnc \\- {}\n.SH SYNOPSIS\n.nf\n{}.fi\n.SH QUESTIONS\n.nf\n{}.fi\n.SH OPTIONS\n{}"
      ".SH EXAMPLES\n.nf\n{}.fi\n.SH EXIT STATUS\n{}.SH SEE ALSO\nThe full manual is in share/doc/qbnc.\n",
      purpose, roff(usage), roff(question_lines()), options, roff(examples), statuses);
}

std::string completion_text() {
  std::vector<std::string> names;
  std::string cases;
  for (const Option& option : all_options()) {
    names.push_back(fmt::format("--{}", option.name));
    std::vector choices(option.values.choices.begin(), option.values.choices.end());
    if (option.name == "query") {
      for (const QuestionInfo& question : all_questions()) choices.push_back(question.name);
    }
    if (!choices.empty()) cases += fmt::format("    {}) choices=\"{}\" ;;\n", names.back(), fmt::join(choices, " "));
  }
  return fmt::format(R"script(_qbnc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} choices
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{}    *) if [[ $word == -* ]]; then choices="{}"; elif ((COMP_CWORD == 1)); then choices="{}"; fi ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}
complete -o default -F _qbnc qbnc
)script",
                     cases, fmt::join(names, " "), fmt::join(first_words(), " "));
}

}  // namespace

std::string_view letter_of(const Option& option) {
  return option.name == "define" ? "D" : option.name == "output" ? "o" : option.name == "help" ? "h" : "";
}

void describe(const Option& option, po::options_description& description) {
  const std::string names = fmt::format("{}{}{}", option.name, letter_of(option).empty() ? "" : ",", letter_of(option));
  const std::string help(option.help);
  if (option.value.empty()) {
    description.add_options()(names.c_str(), help.c_str());
  } else {
    description.add_options()(names.c_str(), po::value<std::string>()->value_name(std::string(option.value)),
                              help.c_str());
  }
}

std::string text_on(std::string_view topic) {
  return topic == "help"         ? help_text()
         : topic == "manual"     ? manual_text()
         : topic == "completion" ? completion_text()
                                 : "qbnc " QBN_VERSION "\n";
}

}  // namespace qbn::cli
