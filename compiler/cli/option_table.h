// Every option, with its help and its meaning. The C interface takes the same ones.
#pragma once

#include "compiler/cli/options.h"

namespace qbn::cli {

struct Given;

struct Option {
  const char* name;   ///< Null for the title of a section.
  const char* value;  ///< Null for a switch.
  const char* help;
  void (*apply)(Options&, const Given&) = nullptr;
};

std::span<const Option> option_table();
std::string_view long_name(const Option& option);

/// `text` is empty for a switch.
void apply_option(std::string_view name, const std::string& text, Options& options);

/// What --do, --observe and --likelihood say.
void apply_evidence(const Options& options, Network& network);

}  // namespace qbn::cli
