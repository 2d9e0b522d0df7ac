#include "compiler/driver/question.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

#include "compiler/codegen/jit.h"
#include "compiler/driver/captions.h"
#include "compiler/driver/option_uses.h"
#include "compiler/driver/selection.h"
#include "compiler/driver/sequences.h"
#include "compiler/infer/elimination/machine.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/findings.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

using Body = Heading::Body;

enum class Subject : std::uint8_t { Possibility, Probability, Series, Agent };

struct AskInfo {
  std::string_view name;
  Body body;
  Subject subject;
  bool can_sample = false;
};

/// By Ask.
constexpr auto asks = std::to_array<AskInfo>({
    {"solutions", Body::Assignment, Subject::Possibility},
    {"count", Body::None, Subject::Possibility},
    {"possible", Body::Possible, Subject::Possibility},
    {"conflict", Body::None, Subject::Possibility},
    {"marginals", Body::Marginals, Subject::Probability, true},
    {"evidence", Body::None, Subject::Probability, true},
    {"samples", Body::Assignment, Subject::Probability, true},
    {"joint", Body::Assignment, Subject::Probability},
    {"mpe", Body::Assignment, Subject::Probability},
    {"map", Body::Assignment, Subject::Probability},
    {"filter", Body::Marginals, Subject::Series},
    {"smooth", Body::Marginals, Subject::Series},
    {"viterbi", Body::Assignment, Subject::Series},
    {"plan", Body::None, Subject::Agent, true},
    {"simulate", Body::None, Subject::Agent, true},
});

const AskInfo& info_of(Ask ask) { return asks.at(static_cast<std::size_t>(ask)); }

/// A query whose nodes may still be text, because they can be those of an unrolled network.
struct Asked {
  Query query;
  Location nodes;
};

Asked parse_query(Network& network, const std::string& text) {
  const Location whole = trimmed(network.add_source("--query", text), 0);
  const std::size_t open = whole.text().find('(');
  const Location name = trimmed(whole, 0, open);
  Asked asked{{std::string(name.text()), {}, name}};
  if (open == std::string_view::npos) return asked;
  if (!whole.text().ends_with(')')) wrong_call("the query '{}' lacks its ')'", text);
  asked.nodes = trimmed(whole, open + 1, whole.length - open - 2);
  return asked;
}

/// The samples of a quasi model are drawn evenly from its solutions.
Subject subject_of(Ask ask, const Network& network, std::optional<Method> method) {
  const bool evenly =
      ask == Ask::Samples && method.value_or(Method::Exact) == Method::Exact && first_quasi_node(network) != nullptr;
  return evenly ? Subject::Possibility : info_of(ask).subject;
}

void check_options(const AskInfo& info, Ask ask, const Network& network, const Request& request) {
  const Method method = request.method.value_or(Method::Exact);
  const std::string_view method_name = method_names.at(static_cast<std::size_t>(method));
  if (method == Method::Policy && info.subject != Subject::Agent)
    wrong_call("--method policy is for plan and simulate");
  if (method != Method::Exact && !info.can_sample)
    wrong_call("--method {} gives marginals and samples; {} is always exact", method_name, info.name);
  if (!network.is_dynamic() && (info.subject == Subject::Series || request.steps || has_sequences(request))) {
    wrong_call("{} is for dynamic networks, and this one has no time", info.subject == Subject::Series ? info.name
                                                                       : request.steps                 ? "--steps"
                                                                                                       : "--by");
  }
  if (subject_of(ask, network, method) != Subject::Possibility) require_numbers_for(info.name, network);
}

/// A slice for each row of the data and each further step, with the rows as evidence.
Network unroll_over_data(const Network& network, Request& request) {
  if (has_sequences(request) || !request.keep.empty())
    wrong_call("--by and --keep are for filter, smooth, viterbi and exact evidence and samples");
  Sequences sequences(network, request);
  CaseBlock steps;
  if (!sequences.next()) fail({}, "{} has no rows", sequences.path());
  while (steps.rows <= limits::nodes && sequences.read(steps, limits::nodes + 1)) {
  }
  request.data.clear();
  request.table.reset();
  require_steps(network, steps.rows);
  return unroll_with_evidence(network, steps.rows, {sequences.nodes(), steps.cells, steps.sets.get()});
}

/// Checks every question before the first is answered.
class Agenda {
 public:
  Agenda(Network& network, const Request& request, Answers& answers) {
    if (network.nodes.empty()) fail({}, "the model has no nodes");
    check_request(request, network);
    std::vector<Asked> all;
    for (const std::string& text : request.queries) all.push_back(parse_query(network, text));
    for (const Query& query : request.queries.empty() ? network.queries : std::vector<Query>{}) all.push_back({query});
    const bool exact = request.method.value_or(Method::Exact) == Method::Exact;
    if (all.empty())
      all.push_back({{!exact                                 ? "marginals"
                      : first_quasi_node(network) != nullptr ? "solutions"
                      : network.is_dynamic()                 ? "smooth"
                                                             : "marginals"}});
    if (all.size() > 1 && request.data == "-") wrong_call("standard input can be read only once; choose one --query");
    std::vector<Use> uses;
    for (const Asked& asked : all) {
      const Ask ask = find_ask(asked.query, request.queries.empty() ? Status::Fault : Status::WrongCall);
      uses.push_back(
          {ask, request.method.value_or(info_of(ask).subject == Subject::Agent ? Method::Policy : Method::Exact)});
      if (asked.nodes.length > 0 && !request.only.empty())
        wrong_call("--only and the query '{}' both name nodes; leave one out", asked.query.name);
      if (asked.nodes.length > 0) refuse_idle_options({.given = {"only"}}, {&uses.back(), 1});
    }
    refuse_idle_options(request, uses);
    for (std::size_t i = 0; i < all.size(); ++i) add(network, request, answers, std::move(all[i]), uses[i]);
  }

  std::vector<Question> questions;

 private:
  void add(Network& model, Request request, Answers& answers, Asked asked, Use use) {
    std::vector<NodeId>& targets = asked.query.targets;
    const auto [ask, method] = use;
    const AskInfo& info = info_of(ask);
    check_options(info, ask, model, request);
    const auto is_local = [&](const Finding& finding) {
      const auto [first, last] = steps_of(model, finding);
      return last - first < 2;
    };
    const bool can_sweep = ask == Ask::Samples || (ask == Ask::Evidence && model.is_dynamic() &&
                                                   std::ranges::all_of(model.dynamics.front().findings, is_local));
    const bool stays_dynamic =
        info.subject >= Subject::Series ||
        (method == Method::Exact && can_sweep && subject_of(ask, model, method) == Subject::Probability);
    Network& network =
        model.is_dynamic() && !stays_dynamic ? unrolled_.emplace_back(unroll_over_data(model, request)) : model;
    for (std::size_t i = 0, count = targets.size(); count > 0 && targets[i] + model.nodes.size() < network.nodes.size();
         ++i) {
      targets.emplace_back(targets[i] + model.nodes.size());
    }
    std::vector<std::size_t>& captions = asked.query.captions;
    std::vector<std::string> lists = request.only;
    if (asked.nodes.length > 0) lists = {std::string(asked.nodes.text())};
    if (!lists.empty()) {
      captions.clear();
      for (std::string& list : lists) list = take_captions(network, list, captions);
      if (!captions.empty()) std::erase(lists, "");
      targets = find_only(network, lists, asked.nodes.length > 0 ? "--query" : "--only");
    }
    remove_repeats(targets);
    if (!captions.empty() && info.body != Body::Assignment && ask != Ask::Count)
      wrong_call("{} is text, and {} gives no assignments to spell it from", network.captions[captions[0]].name,
                 info.name);
    Answers& captioned = captions.empty() ? answers : captioned_.emplace_back(answers, network, captions, targets);
    const bool projected = !targets.empty();
    if (!projected && (ask == Ask::Map || ask == Ask::Joint)) {
      wrong_call("{0} needs the nodes that it is about: give --only a,b or ask {0}(a, b)", info.name);
    }
    Heading heading{asked.query.name, info.body, projected ? std::move(targets) : network.all_nodes()};
    questions.push_back({ask, method, network, std::move(request), ask == Ask::Count ? answers : captioned,
                         std::move(heading), projected});
  }

  std::deque<Network> unrolled_;
  std::deque<CaptionedAnswers> captioned_;
};

void dispatch(Question& question) {
  const Subject subject = subject_of(question.ask, question.network, question.method);
  if (subject == Subject::Agent) return answer_by_acting(question);
  if (subject == Subject::Possibility) return answer_by_search(question);
  if (question.network.is_dynamic()) return answer_by_sweeping(question);
  question.method == Method::Exact ? answer_exactly(question) : answer_by_sampling(question);
}

}  // namespace

void check_request(const Request& request, const Network& network) {
  if (request.table && !request.data.empty()) wrong_call("the data is either a file or a table");
  if ((!request.keep.empty() || !request.by.empty() || !request.encoding.empty()) && request.data.empty())
    wrong_call("--keep, --by and --encoding need a file of --data");
  if (request.table) check_table(*request.table, network);
  if (request.threads < 1 || request.threads > 1024) wrong_call("threads must be from 1 to 1024");
  if (request.chains.value_or(1) < 1 || request.chains > 4096) wrong_call("chains must be from 1 to 4096");
  if (request.top < 1 || request.top > 1'000'000) wrong_call("top must be from 1 to 1000000");
  if (request.steps == 0 || request.samples == 0 || request.cycles == 0 || request.limit == 0 || request.trials == 0 ||
      !(request.memory.value_or(1) > 0))
    wrong_call("steps, samples, cycles, limit, trials and memory must be above 0");
  const auto [beta, gamma, epsilon, random_order] = request.neural;
  if (!(beta >= 1e-9 && beta <= 1e6 && gamma >= 0 && gamma <= 1 && epsilon >= 0 && epsilon <= 1))
    wrong_call("beta must be from 1e-9 to 1e6, and gamma and epsilon from 0 to 1");
}

void require_numbers_for(std::string_view question, const Network& network) {
  const Node* quasi = first_quasi_node(network);
  if (quasi == nullptr) return;
  fail(quasi->location, "{} needs numbers, but the node {} {}", question, quasi->name,
       quasi->open.empty() ? "is quasi: it says only what is possible" : "has a '?'; learn it with 'qbnc fit'");
}

double memory_for(const Request& request) {
  return request.memory.value_or(0.5 * static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                                 static_cast<double>(sysconf(_SC_PAGESIZE)));
}

std::vector<std::string> question_names() {
  std::vector<std::string> names;
  for (const AskInfo& each : asks) names.emplace_back(each.name);
  return names;
}

Ask find_ask(const Query& query, Status otherwise) {
  const auto* const found = std::ranges::find(asks, query.name, &AskInfo::name);
  if (found != asks.end()) return static_cast<Ask>(found - asks.begin());
  const std::vector<std::string> names = question_names();
  throw Error(otherwise, query.location,
              fmt::format("there is no question '{}'; there are {}{}", query.name, listing(names),
                          suggestion(query.name, names)));
}

void answer(Network network, const Request& request, Answers& answers, std::shared_ptr<elimination::Kernels> kernels) {
  kernels = elimination::kernels_for(request.engine, std::move(kernels));
  std::exception_ptr impossible;
  Agenda agenda(network, request, answers);
  for (Question& question : agenda.questions) {
    question.kernels = kernels;
    try {
      dispatch(question);
    } catch (const Error& error) {
      if (error.status() != Status::Impossible) throw;
      impossible = std::current_exception();
    }
    answers.end();
  }
  if (impossible) std::rethrow_exception(impossible);
}

std::string emit(Network network, const Request& request, Stage stage) {
  if (stage == Stage::Graph) return to_text(network);
  EachLine none({});
  const Agenda agenda(network, request, none);
  const Question& question = agenda.questions.front();
  const Subject subject = subject_of(question.ask, question.network, question.method);
  if (subject == Subject::Possibility || subject == Subject::Agent)
    wrong_call("{} has no single Program to show", question.heading.query);
  const bool native = stage != Stage::Program || request.engine != Engine::Interpreter;
  const runtime::Program program = question.network.is_dynamic()      ? sweeping_program(question)
                                   : question.method == Method::Exact ? exact_program(question)
                                                                      : sampling_program(question, native);
  return stage == Stage::Program ? runtime::to_text(program)
         : stage == Stage::Llvm  ? llvm_text(program)
                                 : assembly_text(program);
}

}  // namespace qbn
