// Sends answers to a public Output. Each thread formats its own page, and pages are written in order.
#pragma once

#include <qbn/commands.h>

#include "compiler/driver/model_data.h"
#include "compiler/driver/writers/format.h"

namespace qbn {

class Writer final : public WatchedAnswers {
 public:
  explicit Writer(const Output& output) : output_(output) {}

  void begin(const Network& network, Heading heading) override;
  std::unique_ptr<Page> page() override;
  void end() override;
  void statistic(std::string_view name, const std::string& value) override;
  void warn(const Diagnostic& warning) override { output_.warn(warning); }

 private:
  class TextPage;

  void write(std::string_view text);

  const Output& output_;
  std::unique_ptr<Format> format_;
  std::string header_;  ///< Until it is written.
  bool has_written_ = false;
  bool owes_header_ = false;  ///< A table of cases has its header even if it has no rows.
  Statistics statistics_;
};

}  // namespace qbn
