// One question, checked and ready for the family of methods that answers it.
#pragma once

#include <algorithm>

#include "compiler/driver/api.h"
#include "compiler/infer/decision/policy.h"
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
  Filter,
  Smooth,
  Viterbi,
  Plan,
  Simulate
};

/// An unknown name is an Error with the status `otherwise`.
Ask find_ask(const Query& query, Status otherwise);

struct Question {
  Ask ask;
  Method method;
  Network& network;
  Request request;
  Answers& answers;
  Heading heading;  ///< With the query's name, body and nodes.
  bool projected;   ///< The user has named the nodes.
  std::shared_ptr<elimination::Kernels> kernels;
};

/// The first bound given that is reached, where every attempt is a sample.
inline std::uint64_t samples_to_list(const Request& request) {
  constexpr std::uint64_t by_default = 10;
  const std::uint64_t samples = request.samples.value_or(request.cycles.value_or(by_default));
  return std::min(samples, request.cycles.value_or(samples));
}

/// Counts that the command line cannot get wrong, but a program can.
void check_request(const Request& request, const Network& network);
void require_numbers_for(std::string_view question, const Network& network);

double memory_for(const Request& request);

constexpr const char* neural_remark = "Oku's neural sampler is biased by design: it does not converge to the posterior";

void answer_by_search(Question& question);
void answer_by_sweeping(Question& question);
void answer_by_acting(Question& question);
void answer_exactly(Question& question);
void answer_by_sampling(Question& question);

/// The condition of --until, or null.
ExprPtr ending_of(const Request& request, const Network& network);
decision::Policies make_policies(const Request& request, const decision::Pomdp& pomdp,
                                 const std::vector<decision::Belief>& start);

runtime::Program sweeping_program(const Question& question);
runtime::Program exact_program(const Question& question);
runtime::Program sampling_program(const Question& question, bool native);

}  // namespace qbn
