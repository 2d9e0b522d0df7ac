// Turns a request into questions, checks them all, and then gives each to its answerer.
#include <qbn/ask.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "compiler/codegen/jit.h"
#include "compiler/driver/captions.h"
#include "compiler/driver/evidence.h"
#include "compiler/driver/model_data.h"
#include "compiler/driver/selection.h"
#include "compiler/driver/sequences.h"
#include "compiler/driver/table.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/findings.h"
#include "compiler/support/limits.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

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
Subject subject_of(Use use, const Network& network) {
  const bool evenly =
      use.question.ask == Ask::Samples && use.method == Method::Exact && first_quasi_node(network) != nullptr;
  return evenly ? Subject::Possibility : use.question.subject;
}

void check_use(Use use, const Network& network, const Request& request) {
  const auto& [row, method] = use;
  if ((method == Method::Policy || method == Method::NeuralLocal) && row.subject != Subject::Agent)
    wrong_call("--method {} is for plan and simulate", name_of(method));
  if (method != Method::Exact && row.otherwise.answer == nullptr)
    wrong_call("--method {} gives marginals and samples; {} is always exact", name_of(method), row.name);
  if (!network.is_dynamic() && (row.subject == Subject::Series || request.steps || has_sequences(request))) {
    wrong_call("{} is for dynamic networks, and this one has no time", row.subject == Subject::Series ? row.name
                                                                       : request.steps                ? "--steps"
                                                                                                      : "--by");
  }
  if (subject_of(use, network) != Subject::Possibility) require_numbers_for(row.name, network);
}

/// Whether a question about a static network can be answered on a dynamic one a step at a time, without unrolling.
bool can_sweep(Use use, const Network& model, const Request& request) {
  const auto is_local = [&](const Finding& finding) {
    const auto [first, last] = steps_of(model, finding);
    return last - first < 2;
  };
  if (!model.is_dynamic() || request.time || use.method != Method::Exact ||
      subject_of(use, model) != Subject::Probability)
    return false;
  return use.question.ask == Ask::Samples ||
         (use.question.ask == Ask::Evidence && std::ranges::all_of(model.dynamics.front().findings, is_local));
}

Answerer answerer_for(Use use, const Network& model, const Request& request) {
  if (subject_of(use, model) != use.question.subject) return {answer_by_search};
  if (can_sweep(use, model, request)) return {answer_by_sweeping, sweeping_program};
  return use.method == Method::Exact ? use.question.exact : use.question.otherwise;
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

/// Null unless the question is about one. It is then taken out of what was asked, which would read it as nodes.
ExprPtr condition_of(Asked& asked, const QuestionRow& row, const Network& model, Network& network) {
  Query& query = asked.query;
  if (row.targets != Targets::Condition) {
    if (query.condition && query.targets.empty())
      fail(query.location, "{} is about nodes, and not about a condition", row.name);
    return nullptr;
  }
  const std::string text(std::exchange(asked.nodes, {}).text());
  query.targets.clear();
  if (text.empty() && query.condition && !model.is_dynamic()) return query.condition;
  // A fault tree's own question is about its top event.
  const bool has_top = text.empty() && query.location.source != nullptr && model.queries.size() == 1 &&
                       model.queries[0].location.source == nullptr && model.queries[0].targets.size() == 1;
  if (text.empty() && !has_top)
    wrong_call("{0} needs one condition: ask {0}(top), or {0}(a && !b){1}", row.name,
               model.is_dynamic() ? " with --query, at single steps" : "");
  return read_condition(network,
                        network.add_source("--query", has_top ? model.nodes[model.queries[0].targets[0]].name : text));
}

/// Gives the node of --predict its own name, by which a file's column is found, and blanks that of a table.
NodeId withhold_label(Network& network, Request& request) {
  if (!request.only.empty()) wrong_call("--only and --predict both name nodes; leave one out");
  const NodeId node = find_node(network, network.add_source("--predict", request.predict));
  request.predict = network.nodes[node].name;
  if (!request.table) return node;
  CaseTable table = *request.table;
  const std::size_t column = std::ranges::find(table.nodes, node) - table.nodes.begin();
  for (std::size_t row = 0; row < table.rows && column < table.nodes.size(); ++row)
    table.cells[row * table.nodes.size() + column] = unobserved;
  request.table = std::make_shared<const CaseTable>(std::move(table));
  return node;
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
      const QuestionRow& row = find_question(asked.query, request.queries.empty() ? Status::Fault : Status::WrongCall);
      uses.push_back({row, request.method.value_or(row.default_method())});
      if (asked.nodes.length > 0 && !request.only.empty())
        wrong_call("--only and the query '{}' both name nodes; leave one out", asked.query.name);
      if (asked.nodes.length > 0 && row.targets != Targets::Condition)
        refuse_idle_options({.given = {"only"}}, {&uses.back(), 1});
    }
    refuse_idle_options(request, uses);
    for (std::size_t i = 0; i < all.size(); ++i) add(network, request, answers, std::move(all[i]), uses[i]);
  }

  std::vector<std::pair<Question, Answerer>> questions;

 private:
  void add(Network& model, Request request, Answers& answers, Asked asked, Use use) {
    std::vector<NodeId>& targets = asked.query.targets;
    const QuestionRow& row = use.question;
    check_use(use, model, request);
    if (!request.predict.empty()) {
      if (asked.nodes.length > 0) wrong_call("--predict and the query '{}' both name nodes; leave one out", row.name);
      targets = {withhold_label(model, request)};
      asked.query.captions.clear();
    }
    const bool stays_dynamic = row.subject >= Subject::Series || can_sweep(use, model, request);
    const Answerer answerer = answerer_for(use, model, request);
    Network& network =
        model.is_dynamic() && !stays_dynamic ? unrolled_.emplace_back(unroll_over_data(model, request)) : model;
    const ExprPtr condition = condition_of(asked, row, model, network);
    // A node that the model's own query names stands for its copy in every unrolled step.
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
    if (row.targets == Targets::None) captions.clear();
    if (!captions.empty() && row.body != Heading::Body::Assignment && row.ask != Ask::Count)
      wrong_call("{} is text, and {} gives no assignments to spell it from", network.captions[captions[0]].name,
                 row.name);
    Answers& captioned = captions.empty() ? answers : captioned_.emplace_back(answers, network, captions, targets);
    if (targets.empty() && subject_of(use, model) == Subject::Possibility && row.ask != Ask::Possible &&
        row.targets == Targets::Any)
      targets = network.projection;
    const bool projected = !targets.empty();
    if (!projected && row.targets == Targets::Named) {
      wrong_call("{0} needs the nodes that it is about: give --only a,b or ask {0}(a, b)", row.name);
    }
    Heading heading{asked.query.name, row.body, projected ? std::move(targets) : network.all_nodes()};
    questions.emplace_back(
        Question{row.ask, use.method, network, std::move(request), row.ask == Ask::Count ? answers : captioned,
                 std::move(heading), projected, condition},
        answerer);
  }

  std::deque<Network> unrolled_;
  std::deque<CaptionedAnswers> captioned_;
};

}  // namespace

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

void answer(Network network, const Request& request, Answers& answers, std::shared_ptr<elimination::Kernels> kernels) {
  kernels = elimination::kernels_for(request.engine, std::move(kernels));
  std::exception_ptr impossible;
  Agenda agenda(network, request, answers);
  for (auto& [question, answerer] : agenda.questions) {
    question.kernels = kernels;
    try {
      answerer.answer(question);
    } catch (const Error& error) {
      if (error.status() != Status::Impossible) throw;
      impossible = std::current_exception();
    }
    answers.end();
  }
  if (impossible) std::rethrow_exception(impossible);
}

std::string emit(Model model, Stage stage, const Request& request) {
  Network network = take_network(std::move(model));
  if (stage == Stage::Graph) return to_text(network);
  EachLine none({});
  Agenda agenda(network, request, none);
  auto& [question, answerer] = agenda.questions.front();
  if (answerer.program == nullptr) wrong_call("{} has no single Program to show", question.heading.query);
  // A sampler writes a different Program for each engine, and only the native one has LLVM and assembly.
  if (stage != Stage::Program && request.engine == Engine::Interpreter) question.request.engine = Engine::Auto;
  const runtime::Program program = answerer.program(question);
  return stage == Stage::Program ? runtime::to_text(program)
         : stage == Stage::Llvm  ? llvm_text(program)
                                 : assembly_text(program);
}

}  // namespace qbn
