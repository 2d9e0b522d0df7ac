// Every option, with its help and its meaning. The C interface takes the same ones.
#pragma once

#include "compiler/apps/cli/options.h"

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

/// `taken` has the names, with spaces between them, beyond those that every job takes.
void refuse_other_options(const Options& options, std::string_view job, std::string_view taken);
constexpr std::string_view evidence_options = " observe do likelihood ";
constexpr std::string_view method_options = " method samples cycles chains beta gamma epsilon order ";
constexpr std::string_view question_options = " query only steps data encoding keep by top limit trials until ";
constexpr std::string_view learning_options =
    " data encoding keep by refit prior starts rounds tolerance folds target ";

/// What --do, --observe and --likelihood say.
void apply_evidence(const Options& options, Network& network);

}  // namespace qbn::cli
