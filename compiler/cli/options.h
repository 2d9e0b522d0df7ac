// The command line, read and checked.
#pragma once

#include <optional>

#include "compiler/api/qbn.h"
#include "compiler/cli/printer.h"
#include "compiler/learn/em.h"

namespace qbn::cli {

enum class Command : std::uint8_t { Help, Version, Run, Draw, Convert, Fit, Check, Test };

struct Options {
  Command command = Command::Help;
  std::vector<std::string> models;
  std::vector<std::string> definitions;
  std::vector<std::string> observations;
  std::vector<std::string> interventions;
  std::vector<std::string> likelihoods;
  Request request;
  Style style = Style::Text;
  std::optional<Stage> stage;
  bool statistics = false;
  bool restricted = false;
  std::optional<std::uint64_t> solution;
  std::string output;
  bool refit = false;
  learn::Settings learning;
  int folds = 0;
  std::string target;
};

/// A mistake is an Error with Status::WrongCall.
Options parse_options(const std::vector<std::string>& arguments);

std::string help_text();

}  // namespace qbn::cli
