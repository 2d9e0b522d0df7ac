#include "compiler/driver/option_uses.h"

#include <algorithm>
#include <array>

namespace qbn {
namespace {

struct OptionUse {
  std::string_view name;
  bool (*differs)(const Request&);  ///< From its default.
  const char* purpose = nullptr;
  bool (*serves)(Use) = nullptr;  ///< Null if it serves every question.
};

bool acts(Use use) { return use.ask == Ask::Plan || use.ask == Ask::Simulate; }
bool is_neural(Use use) { return use.method == Method::Neural; }
bool draws(Use use) { return use.ask == Ask::Samples || (use.method != Method::Exact && use.method != Method::Policy); }

using R = const Request&;
constexpr NeuralParameters usual;

constexpr auto options = std::to_array<OptionUse>({
    {"query", [](R r) { return !r.queries.empty(); }},
    {"method", [](R r) { return r.method.has_value(); }},
    {"data", [](R r) { return has_data(r); }},
    {"by", [](R r) { return !r.by.empty(); }},
    {"encoding", [](R r) { return !r.encoding.empty(); }},
    {"keep", [](R r) { return !r.keep.empty(); }, "questions that answer each row", [](Use u) { return !acts(u); }},
    {"steps", [](R r) { return r.steps.has_value(); }, "simulate and questions about time",
     [](Use u) { return u.ask != Ask::Plan; }},
    {"only", [](R r) { return !r.only.empty(); }, "questions about nodes",
     [](Use u) { return u.ask != Ask::Evidence && u.ask != Ask::Conflict && !acts(u); }},
    {"top", [](R r) { return r.top != 1; }, "mpe and map",
     [](Use u) { return u.ask == Ask::Mpe || u.ask == Ask::Map; }},
    {"limit", [](R r) { return r.limit.has_value(); }, "solutions", [](Use u) { return u.ask == Ask::Solutions; }},
    {"trials", [](R r) { return r.trials != Request{}.trials; }, "simulate",
     [](Use u) { return u.ask == Ask::Simulate; }},
    {"until", [](R r) { return !r.until.empty(); }, "plan and simulate", acts},
    {"samples", [](R r) { return r.samples.has_value(); }, "samples and the sampling methods", draws},
    {"cycles", [](R r) { return r.cycles.has_value(); }, "samples and the sampling methods", draws},
    {"chains", [](R r) { return r.chains.has_value(); }, "marginals and samples by --method neural and gibbs",
     [](Use u) { return (is_neural(u) || u.method == Method::Gibbs) && !acts(u); }},
    {"beta", [](R r) { return r.neural.beta != usual.beta; }, "--method neural", is_neural},
    {"gamma", [](R r) { return r.neural.gamma != usual.gamma; }, "--method neural", is_neural},
    {"order", [](R r) { return r.neural.random_order; }, "--method neural", is_neural},
    {"epsilon", [](R r) { return r.neural.epsilon != usual.epsilon; }, "--method neural and neural-weighted",
     [](Use u) { return is_neural(u) || u.method == Method::NeuralWeighted; }},
});

bool is_given(const OptionUse& option, const Request& request) {
  return option.differs(request) || std::ranges::count(request.given, option.name) > 0;
}

}  // namespace

void refuse_idle_options(const Request& request, std::span<const Use> uses) {
  for (const OptionUse& option : options) {
    if (option.serves == nullptr || !is_given(option, request) || std::ranges::any_of(uses, option.serves)) continue;
    wrong_call("--{} is for {}, not for {}{}", option.name, option.purpose,
               question_names().at(static_cast<std::size_t>(uses[0].ask)),
               std::string_view(option.purpose).find("method") == std::string_view::npos
                   ? ""
                   : fmt::format(" by --method {}", method_names.at(static_cast<std::size_t>(uses[0].method))));
  }
}

void refuse_options_but(const Request& request, std::string_view job, std::initializer_list<std::string_view> taken) {
  for (const OptionUse& option : options) {
    if (is_given(option, request) && std::ranges::count(taken, option.name) == 0)
      wrong_call("--{} is not for {}", option.name, job);
  }
}

}  // namespace qbn
