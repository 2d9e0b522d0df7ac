// Reads options from text and checks them, by the table.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "compiler/driver/table.h"
#include "compiler/front/data/case_table.h"
#include "compiler/support/text.h"
#include "runtime/parallel.h"

namespace qbn {
namespace {

using Kind = Option::Values::Kind;

[[noreturn]] void refuse(const Option& option, std::string_view text) {
  const auto [kind, least, most, choices] = option.values;
  if (kind == Kind::Switch) wrong_call("--{} takes no value", option.name);
  const std::string wanted = kind == Kind::Choice ? fmt::format("one of {}", fmt::join(choices, ", "))
                             : kind == Kind::Size ? "a size such as 500M or 4G"
                             : kind == Kind::Real ? fmt::format("a number from {} to {}", least, most)
                             : most < 0x1p63      ? fmt::format("a whole number from {} to {}", least, most)
                                                  : fmt::format("a whole number of at least {}", least);
  wrong_call("--{} takes {}, not '{}'{}", option.name, wanted, text, suggestion(text, choices));
}

bool is_in_range(const Option::Values& values, double number) {
  return number >= values.least && number <= values.most;
}

/// "1e6" is welcome.
std::optional<std::uint64_t> parse_whole(const std::string& text) {
  std::uint64_t whole = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
  if (error == std::errc{} && end == text.data() + text.size()) return whole;
  const double real = parse_number(text).value_or(-1);
  if (real < 0 || real >= 0x1p64 || real != std::floor(real)) return std::nullopt;
  return static_cast<std::uint64_t>(real);
}

/// Such as "500M", "4GB" or "2GiB".
std::optional<double> parse_size(std::string_view text) {
  std::string size = fold_case(text);
  if (size.ends_with('b')) size.pop_back();
  const double base = size.ends_with('i') ? 1024 : 1000;
  if (size.ends_with('i')) size.pop_back();
  const std::size_t power = size.empty() ? 0 : std::string_view("kmgt").find(size.back()) + 1;
  const auto number = parse_number(trim(std::string_view(size).substr(0, size.size() - (power > 0 ? 1 : 0))));
  return number ? std::optional(*number * std::pow(base, power)) : std::nullopt;
}

OptionValue parse_value(const Option& option, const std::string& text) {
  const Option::Values& values = option.values;
  switch (values.kind) {
    case Kind::Text:
    case Kind::List:
      return {text};
    case Kind::Switch:
      if (text.empty()) return {.whole = 1};
      break;
    case Kind::Choice:
      if (const auto found = std::ranges::find(values.choices, text); found != values.choices.end())
        return {.whole = static_cast<std::uint64_t>(found - values.choices.begin())};
      break;
    case Kind::Whole:
      // A count with no bound of its own must still fit a signed integer.
      if (const auto whole = parse_whole(text); whole && is_in_range(values, static_cast<double>(*whole)) &&
                                                (std::isfinite(values.most) || *whole < 1ULL << 63U))
        return {.whole = *whole};
      break;
    case Kind::Real:
    case Kind::Size:
      if (const auto real = values.kind == Kind::Real ? parse_number(text) : parse_size(text);
          real && is_in_range(values, *real))
        return {.real = *real};
  }
  refuse(option, text);
}

/// The rows of the options that are named as given, or are not at their defaults. Their ranges are checked.
std::vector<const OptionRow*> rows_given(const Options& options) {
  static const Options defaults;
  std::vector<const OptionRow*> rows;
  for (const OptionRow& row : option_table()) {
    const Option& option = row.option;
    if (option.name.empty()) continue;
    const std::optional<double> number = row.field.difference(options, defaults);
    if (number && !is_in_range(option.values, *number)) refuse(option, fmt::format("{}", *number));
    if (number || options.given.contains(option.name) || std::ranges::count(options.request.given, option.name) > 0 ||
        (options.request.table && option.name == "data"))
      rows.push_back(&row);
  }
  return rows;
}

}  // namespace

void Options::set(std::string_view name, const std::string& text) {
  const auto row = std::ranges::find(option_table(), name, [](const OptionRow& each) { return each.option.name; });
  if (name.empty() || row == option_table().end()) wrong_call("there is no option --{}", name);
  const bool repeats = row->option.values.kind == Kind::List;
  const auto earlier = given.find(name);
  const bool is_new = earlier == given.end();
  // These two cannot change an answer, so a call may override what its alias or script has set.
  const bool last_wins = name == "engine" || name == "threads";
  if (!is_new && !repeats && !last_wins && earlier->second != text)
    wrong_call("--{} is given twice, as '{}' and as '{}'", name, earlier->second, text);
  OptionValue value = parse_value(row->option, text);
  value.appends = repeats && !is_new;
  row->field.store(*this, value);
  given.emplace(name, text);
  if (is_new && row->field.part == Option::Part::Request) request.given.emplace_back(name);
}

const std::vector<Option>& all_options() {
  static const std::vector<Option> all = [] {
    std::vector<Option> options;
    std::string_view section;
    for (OptionRow row : option_table()) {
      if (row.option.name.empty()) section = row.option.help;
      row.option.part = row.field.part;
      row.option.section = section;
      if (!row.option.name.empty()) options.push_back(row.option);
    }
    return options;
  }();
  return all;
}

std::vector<QuestionInfo> all_questions() {
  std::vector<QuestionInfo> all;
  for (const QuestionRow& question : question_table()) {
    all.push_back({question.name, question.help});
    for (const OptionRow& row : option_table()) {
      if (row.option.is_for(Command::Run) &&
          (row.serves == nullptr || row.serves({question, question.default_method()})))
        all.back().options.push_back(row.option.name);
    }
  }
  return all;
}

const QuestionRow& find_question(const Query& query, Status otherwise) {
  const auto found = std::ranges::find(question_table(), query.name, &QuestionRow::name);
  if (found != question_table().end()) return *found;
  std::vector<std::string> names;
  for (const QuestionRow& question : question_table()) names.emplace_back(question.name);
  throw Error(otherwise, query.location,
              fmt::format("there is no question '{}'; there are {}{}", query.name, listing(names),
                          suggestion(query.name, names)));
}

int core_count() { return runtime::available_threads(); }

void check_options(const Options& options, Command command) {
  for (const OptionRow* row : rows_given(options)) {
    if (!row->option.is_for(command))
      wrong_call("--{} is not for {}", row->option.name, command_names.at(static_cast<std::size_t>(command)));
  }
  if (command == Command::Check && options.request.steps && !options.restricted)
    wrong_call("--steps is not for check without --restricted");
  if (command == Command::Fit && !options.learning.target.empty() && options.learning.folds == 0)
    wrong_call("--target needs --folds");
}

void check_request(const Request& request, const Network& network) {
  if (request.table && !request.data.empty()) wrong_call("the data is either a file or a table");
  if ((!request.keep.empty() || !request.by.empty() || !request.encoding.empty()) && request.data.empty())
    wrong_call("--keep, --by and --encoding need a file of --data");
  if (request.table) check_table(*request.table, network);
  rows_given({request});
}

void refuse_idle_options(const Request& request, std::span<const Use> uses) {
  for (const OptionRow* row : rows_given({request})) {
    if (row->serves == nullptr || std::ranges::any_of(uses, row->serves)) continue;
    const bool is_about_methods = row->purpose.find("method") != std::string_view::npos;
    wrong_call("--{} is for {}, not for {}{}", row->option.name, row->purpose, uses[0].question.name,
               is_about_methods ? fmt::format(" by --method {}", name_of(uses[0].method)) : "");
  }
}

void refuse_options_but(const Request& request, std::string_view job, std::initializer_list<std::string_view> taken) {
  for (const OptionRow* row : rows_given({request})) {
    if (row->option.commands != Option::every_command && std::ranges::count(taken, row->option.name) == 0)
      wrong_call("--{} is not for {}", row->option.name, job);
  }
}

}  // namespace qbn
