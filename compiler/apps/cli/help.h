// The table of questions and options as help, as a man page and as shell completion.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <qbn/options.h>

namespace qbn::cli {

/// Its short name, if it has one.
std::string_view letter_of(const Option& option);
void describe(const Option& option, boost::program_options::options_description& description);

/// What `qbnc TOPIC` prints.
std::string text_on(std::string_view topic);

}  // namespace qbn::cli
