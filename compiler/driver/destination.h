// Where a command puts what it makes. An existing file is replaced if its extension is that of the product, since the
// user clearly means that. Under any other name, it must already hold a product of the same kind.
#pragma once

#include <qbn/commands.h>

#include "compiler/driver/model_files.h"

namespace qbn {

enum class Product : std::uint8_t { Model, Picture, Header, Object, Policy };

/// Refuses a path that cannot be written, is one of the `sources`, or holds something else. Call it before the work.
void check_destination(const std::string& path, Product product, std::span<const SourcePtr> sources = {});

/// The --output of a command: a file, or standard output.
class Destination {
 public:
  Destination(const Options& options, const Output& output) : options_(options), output_(output) {}

  /// As `check_destination`, and it refuses the file of the data too.
  void check(Product product, std::span<const SourcePtr> sources) const;
  /// A name whose extension chooses the network's format, even for a stream such as /dev/stdout.
  [[nodiscard]] std::string name_for(const Network& network) const;
  void deliver(const WrittenModel& product) const;

 private:
  [[nodiscard]] bool is_unnamed() const { return options_.output.empty() || options_.output == "-"; }

  const Options& options_;
  const Output& output_;
};

}  // namespace qbn
