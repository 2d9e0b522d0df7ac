// The command line, read and checked.
#pragma once

#include <map>
#include <optional>

#include "compiler/apps/cli/printer.h"
#include "compiler/driver/api.h"
#include "compiler/learn/em.h"

namespace qbn::cli {

enum class Command : std::uint8_t { Help, Version, Manual, Completion, Run, Draw, Convert, Fit, Build, Check, Test };

constexpr auto command_names = std::to_array<std::string_view>(
    {"help", "version", "manual", "completion", "run", "draw", "convert", "fit", "build", "check", "test"});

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
  learn::Settings learning;
  BuildOptions building;
  std::map<std::string, std::string> given;  ///< Each option's first value.
};

/// A mistake is an Error with Status::WrongCall.
Options parse_options(const std::vector<std::string>& arguments);

}  // namespace qbn::cli
