// The command line, read and checked.
#pragma once

#include <qbn/options.h>

namespace qbn::cli {

struct Arguments {
  std::string topic;  ///< One of `topics`, in place of a command.
  Command command = Command::Run;
  std::vector<std::string> models;
  Options options;
};

/// The words that print something about qbnc itself.
constexpr std::array<std::string_view, 4> topics{"help", "version", "manual", "completion"};

/// The topics, and then the commands.
std::vector<std::string_view> first_words();

/// A mistake is an Error with Status::WrongCall.
Arguments parse_arguments(const std::vector<std::string>& words);

}  // namespace qbn::cli
