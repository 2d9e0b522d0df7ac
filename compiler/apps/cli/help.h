// The table of options as help, as a man page and as shell completion.
#pragma once

#include <boost/program_options/options_description.hpp>

#include "compiler/apps/cli/option_table.h"

namespace qbn::cli {

void describe(const Option& option, boost::program_options::options_description& description);

std::string help_text();
std::string manual_text();
std::string completion_text();

}  // namespace qbn::cli
