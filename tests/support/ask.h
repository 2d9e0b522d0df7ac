// Asks the driver a question and keeps what comes back.
#pragma once

#include <array>
#include <filesystem>
#include <map>

#include "compiler/driver/evidence.h"
#include "compiler/driver/model_files.h"
#include "compiler/driver/table.h"
#include "compiler/ir/findings.h"

namespace qbn::test {

struct Reply {
  std::vector<State> states;
  std::vector<double> values;
  std::vector<double> errors;
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;
  std::array<std::uint64_t, 2> labels{};
  bool impossible = false;
  std::vector<std::string> list;

  friend bool operator==(const Reply&, const Reply&) = default;
};

struct Replies {
  Status status = Status::Answered;
  std::string message;
  std::vector<Reply> lines;
  std::map<std::string, std::string> statistics;
};

Network network_from(const std::string& text, const std::string& name = "model.qbn");
Replies ask(const std::string& text, const std::string& query, Request request = {});
Replies ask(Network network, const std::string& query, Request request = {});

/// A folder that is removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;  // NOLINT(*-nodiscard)

  std::filesystem::path path;
};

/// The largest difference between two lists; infinite if their lengths differ or one has a NaN.
double distance(std::span<const double> a, std::span<const double> b);

}  // namespace qbn::test
