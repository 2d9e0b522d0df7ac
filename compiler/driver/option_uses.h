// Which questions and methods each option of a Request is for. One that nothing would use is a wrong call.
#pragma once

#include "compiler/driver/question.h"

namespace qbn {

struct Use {
  Ask ask;
  Method method;
};

/// Each option that is given must matter to at least one of the questions.
void refuse_idle_options(const Request& request, std::span<const Use> uses);

/// For a job that is no question. The engine, the threads, the seed and the memory are welcome everywhere.
void refuse_options_but(const Request& request, std::string_view job, std::initializer_list<std::string_view> taken);

}  // namespace qbn
