// A question, checked and ready for the function that answers it. table.cpp says which function that is.
#pragma once

#include <algorithm>

#include "compiler/codegen/engine.h"
#include "compiler/front/data/cases.h"
#include "compiler/infer/answers.h"
#include "compiler/infer/task.h"

namespace qbn {

enum class Ask : std::uint8_t {
  Solutions,
  Count,
  Possible,
  Conflict,
  Marginals,
  Evidence,
  Samples,
  Joint,
  Mpe,
  Map,
  Causes,
  Importance,
  Filter,
  Smooth,
  Viterbi,
  Stationary,
  Plan,
  Simulate
};

namespace elimination {
class Kernels;
}

struct Question {
  Ask ask;
  Method method;
  Network& network;
  Request request;
  Answers& answers;
  Heading heading;  ///< With the query's name, body and nodes.
  bool projected;   ///< The user has named the nodes.
  ExprPtr condition;
  std::shared_ptr<elimination::Kernels> kernels;
};

/// Answers each question of the request. Impossible evidence throws, with Status::Impossible; among many cases, only
/// after the rest are answered. `kernels` are used if they are for the request's engine, and keep their code.
void answer(Network network, const Request& request, Answers& answers,
            std::shared_ptr<elimination::Kernels> kernels = {});

inline bool has_data(const Request& request) { return !request.data.empty() || request.table; }
inline bool has_sequences(const Request& request) {
  return !request.by.empty() || (request.table && !request.table->starts.empty());
}

/// For methods that reject no attempt: the lesser of --samples and --cycles, where either is given.
inline std::uint64_t samples_to_list(const Request& request) {
  constexpr std::uint64_t by_default = 10;
  const std::uint64_t samples = request.samples.value_or(request.cycles.value_or(by_default));
  return std::min(samples, request.cycles.value_or(samples));
}

void require_numbers_for(std::string_view question, const Network& network);

/// What exact inference may use.
double memory_for(const Request& request);

constexpr const char* neural_remark = "Oku's neural sampler is biased by design: it does not converge to the posterior";

void answer_by_search(Question& question);
void answer_by_sweeping(Question& question);
void answer_causes(Question& question);
void answer_importance(Question& question);
void answer_stationary(Question& question);
void answer_exactly(Question& question);
void answer_by_sampling(Question& question);
void answer_plan(Question& question);
void answer_simulate(Question& question);

runtime::Program sweeping_program(const Question& question);
runtime::Program exact_program(const Question& question);
runtime::Program sampling_program(const Question& question);

}  // namespace qbn
