#include "compiler/driver/table.h"

#include "compiler/driver/field.h"

namespace qbn {
namespace {

using Body = Heading::Body;
using Kind = Option::Values::Kind;
using Part = Option::Part;

// Questions.

constexpr Answerer by_search{answer_by_search};
constexpr Answerer by_solving{answer_exactly, exact_program};
constexpr Answerer by_sampling{answer_by_sampling, sampling_program};
constexpr Answerer by_sweeping{answer_by_sweeping, sweeping_program};
constexpr Answerer by_particles{answer_by_sweeping};
constexpr Answerer by_planning{answer_plan};
constexpr Answerer by_trials{answer_simulate};

constexpr auto questions = std::to_array<QuestionRow>({
    {Ask::Solutions, "solutions", "each possible assignment", Body::Assignment, Subject::Possibility, Targets::Any,
     by_search},
    {Ask::Count, "count", "how many solutions there are", Body::None, Subject::Possibility, Targets::Any, by_search},
    {Ask::Possible, "possible", "the states that some solution has", Body::Possible, Subject::Possibility, Targets::Any,
     by_search},
    {Ask::Conflict, "conflict", "a minimal impossible part of the evidence", Body::None, Subject::Possibility,
     Targets::None, by_search},
    {Ask::Marginals, "marginals", "each node's posterior", Body::Marginals, Subject::Probability, Targets::Any,
     by_solving, by_sampling},
    {Ask::Evidence, "evidence", "the logarithm of the evidence's probability", Body::None, Subject::Probability,
     Targets::None, by_solving, by_sampling},
    {Ask::Samples, "samples", "draws from the posterior, or evenly from a quasi model's solutions", Body::Assignment,
     Subject::Probability, Targets::Any, by_solving, by_sampling},
    {Ask::Joint, "joint", "the posterior of the named nodes together", Body::Assignment, Subject::Probability,
     Targets::Named, by_solving},
    {Ask::Mpe, "mpe", "the most probable state of all nodes", Body::Assignment, Subject::Probability, Targets::Any,
     by_solving},
    {Ask::Map, "map", "the same for the named nodes, with the others summed out", Body::Assignment,
     Subject::Probability, Targets::Named, by_solving},
    {Ask::Causes,
     "causes",
     "the minimal sets of bool roots that make a condition hold, counted, and the likeliest",
     Body::None,
     Subject::Possibility,
     Targets::Condition,
     {answer_causes}},
    {Ask::Importance,
     "importance",
     "how much each bool root matters to a condition",
     Body::Figures,
     Subject::Probability,
     Targets::Condition,
     {answer_importance}},
    {Ask::Filter, "filter", "each step's posterior, given the steps so far", Body::Marginals, Subject::Series,
     Targets::Any, by_sweeping, by_particles},
    {Ask::Smooth, "smooth", "each step's posterior, given all steps", Body::Marginals, Subject::Series, Targets::Any,
     by_sweeping},
    {Ask::Viterbi, "viterbi", "the most probable sequence of states", Body::Assignment, Subject::Series, Targets::Any,
     by_sweeping},
    {Ask::Stationary,
     "stationary",
     "the share of its time that each node spends in each state, in the long run",
     Body::Marginals,
     Subject::Series,
     Targets::Any,
     {answer_stationary}},
    {Ask::Plan, "plan", "an agent's next action, and what it is worth", Body::None, Subject::Agent, Targets::None,
     by_planning, by_planning},
    {Ask::Simulate, "simulate", "how an agent fares in trials", Body::None, Subject::Agent, Targets::None, by_trials,
     by_trials},
});

// The commands that take an option.

constexpr unsigned bit(Command command) { return 1U << static_cast<unsigned>(command); }
constexpr unsigned run = bit(Command::Run);
constexpr unsigned draw = bit(Command::Draw);
constexpr unsigned convert = bit(Command::Convert);
constexpr unsigned fit = bit(Command::Fit);
constexpr unsigned learn = bit(Command::Learn);
constexpr unsigned build = bit(Command::Build);
constexpr unsigned check = bit(Command::Check);
constexpr unsigned infer = run | draw | bit(Command::Control);
constexpr unsigned all = Option::every_command;

// The values that it takes.

constexpr Option::Values nothing{Kind::Switch};
constexpr Option::Values text{Kind::Text};
constexpr Option::Values list{Kind::List};
constexpr Option::Values count{Kind::Whole, 1};
constexpr Option::Values size{Kind::Size, std::numeric_limits<double>::min()};
constexpr Option::Values whole(double least, double most) { return {Kind::Whole, least, most}; }
constexpr Option::Values real(double least, double most) { return {Kind::Real, least, most}; }
constexpr Option::Values one_of(std::span<const std::string_view> names) {
  return {.kind = Kind::Choice, .choices = names};
}

// Each is in the order of its enum.
constexpr auto engines = std::to_array<std::string_view>({"auto", "interpreter", "jit"});
constexpr auto orders = std::to_array<std::string_view>({"downstream", "random"});
constexpr auto styles = std::to_array<std::string_view>({"text", "json", "csv"});
constexpr auto stages = std::to_array<std::string_view>({"graph", "program", "llvm", "asm"});

// Where the value goes.

template <auto... path>
constexpr Field request = field<Part::Request, &Options::request, path...>;
template <auto member>
constexpr Field neural = request<&Request::neural, member>;
template <auto member>
constexpr Field learning = field<Part::Learning, &Options::learning, member>;
template <auto member>
constexpr Field structure = field<Part::Learning, &Options::structure, member>;
template <auto member>
constexpr Field evidence = field<Part::Evidence, member>;
template <auto... path>
constexpr Field own = field<Part::Program, path...>;

// The questions and methods that it serves.

template <Ask... among>
bool asks(Use use) {
  return ((use.question.ask == among) || ...);
}
template <Method... among>
bool by(Use use) {
  return ((use.method == among) || ...);
}
bool is_about_nodes(Use use) { return use.question.targets == Targets::Any || use.question.targets == Targets::Named; }
bool acts(Use use) { return use.question.subject == Subject::Agent; }
bool is_timed(Use use) {
  return by<Method::Policy>(use) || (by<Method::Exact>(use) && !asks<Ask::Importance>(use) &&
                                     (use.question.subject == Subject::Probability || asks<Ask::Filter>(use)));
}
bool draws(Use use) { return asks<Ask::Samples>(use) || !by<Method::Exact, Method::Policy>(use); }

constexpr OptionRow title(std::string_view words) { return {{.help = words}}; }

// clang-format off
constexpr auto options = std::to_array<OptionRow>({
    title("Model and evidence"),
    {{"define", "NAME=VALUE", all & ~learn, list, "replace a param with any expression"}, own<&Options::definitions>},
    {{"observe", "NODE=STATE", ~(fit | learn), list, "add evidence; also NODE=A|B, or any condition such as 'x != y'"},
     evidence<&Options::observations>},
    {{"do", "NODE=STATE", ~(fit | learn), list, "intervene: cut the node from its parents and set it"},
     evidence<&Options::interventions>},
    {{"likelihood", "NODE=0.2,0.7", ~(fit | learn), list, "add soft evidence, a weight for each state"},
     evidence<&Options::likelihoods>},
    {{"data", "FILE", run | fit | learn, text, "answer each row of a CSV file; - is standard input"}, request<&Request::data>},
    {{"encoding", "NAME", run | fit | learn, text, "that of the CSV file, such as windows-1252 or utf-16 (UTF-8)"},
     request<&Request::encoding>},
    {{"keep", "A,B", run | fit, list, "carry columns of the data to the output"},
     request<&Request::keep>, "questions that answer each row", [](Use use) { return !acts(use); }},
    {{"by", "A,B", run | fit, list, "split a time series into sequences by these columns"}, request<&Request::by>},
    {{"steps", "N", run | draw | convert | build | check, count,
      "time steps to unroll or forecast after the data; for simulate, the most in a trial (200)"},
     request<&Request::steps>, "simulate and questions about time", [](Use use) { return !asks<Ask::Plan, Ask::Stationary>(use); }},

    title("Question"),
    {{"query", "NAME", run | draw, list, "one of the questions above; it replaces the model's own"},
     request<&Request::queries>},
    {{"only", "A,B", run | draw, list, "report these nodes; a name without indices stands for all of them"},
     request<&Request::only>, "questions about nodes", is_about_nodes},
    {{"predict", "NODE", run, text, "report this node alone, and carry its column to the output instead of observing it"},
     request<&Request::predict>, "questions about nodes", is_about_nodes},
    {{"top", "K", run, whole(1, 1e6), "the K best for mpe and map (1), or the K likeliest causes (10)"},
     request<&Request::top>, "mpe, map and causes", asks<Ask::Mpe, Ask::Map, Ask::Causes>},
    {{"limit", "N", run, count, "stop after N solutions"}, request<&Request::limit>, "solutions", asks<Ask::Solutions>},
    {{"trials", "N", run, count, "trials to simulate (100)"},
     request<&Request::trials>, "simulate", asks<Ask::Simulate>},
    {{"until", "CONDITION", infer & ~draw, text, "end a trial there too, as in 'state >= 56'"},
     request<&Request::until>, "plan and simulate", acts},

    title("Method"),
    {{"method", "NAME", infer, one_of(method_names),
      "exact (the default), ancestral, weighted, gibbs, neural or neural-weighted; for agents also policy (their default) and neural-local"},
     request<&Request::method>},
    {{"samples", "N", infer, count, "samples to keep (100000, or 10 to list)"},
     request<&Request::samples>, "samples and the sampling methods", [](Use use) { return draws(use) && !by<Method::NeuralLocal>(use); }},
    {{"cycles", "N", infer, count, "attempts to make, over all chains"},
     request<&Request::cycles>, "samples and the sampling methods", draws},
    {{"seed", "N", all, whole(0, 0x1p64), "the same seed gives the same samples (0)"}, request<&Request::seed>},
    {{"chains", "K", run | draw, whole(1, 4096), "independent chains (1 for neural, 16 for gibbs)"},
     request<&Request::chains>, "marginals and samples by --method neural and gibbs",
     [](Use use) { return by<Method::Neural, Method::Gibbs>(use) && !acts(use); }},
    {{"beta", "X", infer, real(1e-9, 1e6), "the neural sampler's inverse temperature (2)"},
     neural<&NeuralParameters::beta>, "--method neural", by<Method::Neural>},
    {{"gamma", "X", infer, real(0, 1), "how slowly its error signals fade (0.95)"},
     neural<&NeuralParameters::gamma>, "--method neural", by<Method::Neural>},
    {{"epsilon", "X", infer, real(0, 1), "what it adds to each probability (0.0001)"},
     neural<&NeuralParameters::epsilon>, "--method neural and neural-weighted",
     by<Method::Neural, Method::NeuralWeighted>},
    {{"order", "NAME", infer, one_of(orders),
      "the order in which it updates neurons: downstream (the default) or random"},
     neural<&NeuralParameters::random_order>, "--method neural and neural-local", by<Method::Neural, Method::NeuralLocal>},
    {{"time", "SECONDS", (infer & ~draw) | learn, real(1e-3, 1e7), "the best answer, policy or structure that fits in this time, with bounds if it is not exact"},
     request<&Request::time>, "marginals, evidence, samples, joint, mpe, map, filter and agents, with no --method", is_timed},
    {{"policy", "FILE", infer & ~draw, text, "act by a saved policy; with --time, go on improving it"},
     request<&Request::policy>, "plan and simulate by --method policy", by<Method::Policy>},
    {{"save-policy", "FILE", infer & ~draw, text, "save the policy once it is planned"},
     request<&Request::save_policy>, "plan and simulate by --method policy", by<Method::Policy>},
    {{"memory", "SIZE", all, size, "what exact inference may use, such as 4G (half of RAM)"},
     request<&Request::memory>},
    {{"engine", "NAME", all, one_of(engines), "auto (the default), interpreter or jit"}, request<&Request::engine>},
    {{"threads", "N", all, whole(1, 1024), "threads to use (every core)"}, request<&Request::threads>},

    title("Learning"),
    {{"refit", "", fit, nothing, "learn the written numbers too"}, learning<&FitOptions::refit>},
    {{"prior", "X", fit | learn, real(0, 1e12), "how often each possible state counts as seen before the data (1)"},
     learning<&FitOptions::prior>},
    {{"starts", "K", fit, whole(1, 1e6),
      "how many times to start learning, keeping the best (5 with hidden nodes, otherwise 1)"},
     learning<&FitOptions::starts>},
    {{"rounds", "N", fit, whole(1, std::numeric_limits<int>::max()), "the most rounds from each start (500)"},
     learning<&FitOptions::rounds>},
    {{"tolerance", "X", fit, real(0, 1), "stop when three rounds gain less than this share of the objective (1e-9)"},
     learning<&FitOptions::tolerance>},
    {{"folds", "K", fit | learn, whole(2, 1e6), "also cross-validate"}, learning<&FitOptions::folds>},
    {{"target", "NAME", fit | learn | build, text,
      "the node to predict, which --folds scores; for build, a machine such as aarch64-linux-gnu"},
     learning<&FitOptions::target>},
    {{"weight", "COLUMN", fit | learn, text, "each row counts that many times"}, learning<&FitOptions::weight>},
    {{"ignore", "A,B", learn, list, "leave these columns out"}, structure<&StructureOptions::ignore>},
    {{"require", "'A->B'", learn, list, "an arc that must be there"}, structure<&StructureOptions::require>},
    {{"forbid", "'A->B'", learn, list, "an arc that must not"}, structure<&StructureOptions::forbid>},
    {{"from", "MODEL", learn, text, "start from this model's nodes and arcs"}, structure<&StructureOptions::from>},
    {{"bootstrap", "N", learn, whole(2, 1e5), "say how sure each arc is, from N resamples"},
     structure<&StructureOptions::bootstrap>},

    title("Compiling ahead of time"),
    {{"inputs", "A,B", build, list, "the nodes whose states a call gives"},
     own<&Options::building, &BuildOptions::inputs>},
    {{"outputs", "A,B", build, list, "the nodes whose marginals it gets (all)"},
     own<&Options::building, &BuildOptions::outputs>},
    {{"cpu", "NAME", build, text, "native, or a name such as x86-64-v3 or cortex-a72 (any of the target's)"},
     own<&Options::building, &BuildOptions::cpu>},

    title("Output"),
    {{"format", "NAME", run | fit | learn, one_of(styles), "text (the default), json or csv"}, own<&Options::style>},
    {{"emit", "STAGE", run, one_of(stages), "show graph, program, llvm or asm instead of answering"},
     own<&Options::stage>},
    {{"output", "FILE", fit | learn | build | draw | convert, text,
      "where fit, learn, build, draw and convert write; a name in .svg, .png, .jpg or .pdf has Graphviz lay the picture out"},
     own<&Options::output>},
    {{"solution", "N", draw, count, "draw the Nth solution, with its blocked gates faded"}, own<&Options::solution>},
    {{"restricted", "", check | convert, nothing,
      "check for, or convert to, binary OR, gate and exclusive nodes over free roots"}, own<&Options::restricted>},
    {{"stats", "", run | fit | learn, nothing, "write sizes and timings to standard error"}, own<&Options::statistics>},
    {{"help", "", all, nothing, "show this text"}, own<&Options::help>},
    {{"version", "", all, nothing, "show the version"}, own<&Options::version>},
});
// clang-format on

}  // namespace

std::span<const QuestionRow> question_table() { return questions; }
std::span<const OptionRow> option_table() { return options; }

}  // namespace qbn
