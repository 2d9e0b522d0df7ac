#include "tests/support/ask.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <utility>

#include "compiler/infer/elimination/machine.h"

namespace qbn::test {
namespace {

class Collector final : public Answers {
 public:
  Replies replies;

  void begin(const Network& /*network*/, Heading heading) override { heading_ = std::move(heading); }
  std::unique_ptr<Page> page() override { return std::make_unique<Sheet>(*this); }
  void statistic(std::string_view name, const std::string& value) override {
    replies.statistics[std::string(name)] = value;
  }

 private:
  struct Sheet final : Page {
    explicit Sheet(Collector& owner) : owner(owner) {}

    void add(const Line& line) override {
      Reply reply{{line.states.begin(), line.states.end()},
                  {line.values.begin(), line.values.end()},
                  {line.errors.begin(), line.errors.end()},
                  {},
                  {},
                  line.labels,
                  line.impossible,
                  {line.list.begin(), line.list.end()}};
      for (std::size_t i = 0; i < line.numbers.size(); ++i) reply.numbers[owner.heading_.numbers[i]] = line.numbers[i];
      for (std::size_t i = 0; i < line.texts.size(); ++i) reply.texts[owner.heading_.texts[i]] = line.texts[i];
      lines.push_back(std::move(reply));
    }
    void commit() override { std::ranges::move(std::exchange(lines, {}), std::back_inserter(owner.replies.lines)); }
    [[nodiscard]] bool full() const override { return lines.size() >= 100; }

    Collector& owner;
    std::vector<Reply> lines;
  };

  Heading heading_;
};

}  // namespace

Network network_from(const std::string& text, const std::string& name) {
  return parse_model(std::make_shared<const Source>(Source{name, text})).network;
}

Replies ask(const std::string& text, const std::string& query, Request request) {
  return ask(network_from(text), query, std::move(request));
}

Replies ask(Network network, const std::string& query, Request request) {
  Collector collector;
  request.queries = {query};
  try {
    static const auto compiled_once = elimination::kernels_for(Engine::Jit);
    answer(std::move(network), request, collector, compiled_once);
  } catch (const Error& error) {
    collector.replies.status = error.status();
    collector.replies.message = error.what();
  }
  return std::move(collector.replies);
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "qbn-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder");
  path = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string TemporaryFolder::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((path / name).parent_path());
  std::ofstream(path / name, std::ios::binary) << text;
  return (path / name).string();
}

double distance(std::span<const double> a, std::span<const double> b) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double largest = a.size() == b.size() ? 0 : infinity;
  for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) {
    largest = std::max(largest, std::isnan(a[i] - b[i]) ? infinity : std::abs(a[i] - b[i]));
  }
  return largest;
}

}  // namespace qbn::test
