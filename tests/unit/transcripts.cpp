// Runs the examples in the manual and the cases in tests/cases, on both engines.
//
// A fenced block that opens with "```KIND NAME" is written to the file NAME. In a "```console"
// block, each line that starts with "$ " is run by the shell, and must print the lines below it:
// "..." stands for any number of lines, and a last line "[N]" for a status other than 0.
#include <doctest/doctest.h>
#include <sys/wait.h>

#include <cstdio>
#include <fstream>
#include <set>
#include <sstream>

#include "tests/support/ask.h"

namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

Lines lines_of(std::istream&& in) {  // NOLINT(*-rvalue-reference-param-not-moved)
  Lines lines;
  for (std::string line; std::getline(in, line);) lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
  return lines;
}

std::string joined(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

bool matches(std::span<const std::string> expected, std::span<const std::string> actual) {
  if (expected.empty()) return actual.empty();
  if (expected[0] != "...")
    return !actual.empty() && expected[0] == actual[0] && matches(expected.subspan(1), actual.subspan(1));
  for (std::size_t skipped = 0; skipped <= actual.size(); ++skipped) {
    if (matches(expected.subspan(1), actual.subspan(skipped))) return true;
  }
  return false;
}

Lines run(const qbn::test::TemporaryFolder& folder, const std::string& command, const std::string& engine) {
  const std::string script = folder.write(
      ".script",
      fmt::format("cd '{}'\nexec 2>&1 </dev/null\nset -o pipefail\nqbnc() {{ '{}' --engine {} \"$@\"; }}\n{}\n",
                  folder.path.string(), QBN_BINARY, engine, command));
  FILE* pipe = popen(("bash '" + script + "'").c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  const int status = pclose(pipe);
  Lines lines = lines_of(std::istringstream(output));
  // These depend on the speed of the machine.
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("qbnc: note: still working"); });
  if (status != 0) lines.push_back(fmt::format("[{}]", WEXITSTATUS(status)));
  return lines;
}

void check_page(const fs::path& page, const std::string& engine) {
  const qbn::test::TemporaryFolder folder;
  fs::create_directory_symlink(fs::path(QBN_SOURCE_DIR) / "examples", folder.path / "examples");
  const Lines lines = lines_of(std::ifstream(page));
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (!line->starts_with("```")) continue;
    const std::string opening = *line++;
    const auto end = std::find(line, lines.end(), "```");
    REQUIRE(end != lines.end());
    if (const std::size_t space = opening.find(' '); space != std::string::npos)
      folder.write(opening.substr(space + 1), joined({line, end}));
    while (opening == "```console" && line != end) {
      const auto next = std::find_if(line + 1, end, [](const std::string& each) { return each.starts_with("$ "); });
      const Lines actual = run(folder, line->substr(2), engine);
      CHECK_MESSAGE(
          matches({line + 1, next}, actual),
          fmt::format("{}:{} [{}] {}\n{}", page.string(), line - lines.begin() + 1, engine, *line, joined(actual)));
      line = next;
    }
    line = end;
  }
}

std::set<fs::path> pages() {
  const fs::path root = QBN_SOURCE_DIR;
  std::set<fs::path> all{root / "README.md"};
  for (const char* folder : {"docs", "tests/cases"}) {
    for (const auto& entry : fs::directory_iterator(root / folder)) {
      if (entry.path().extension() == ".md") all.insert(entry.path());
    }
  }
  return all;
}

}  // namespace

TEST_CASE("transcripts") {
  for (const fs::path& page : pages()) {
    for (const char* engine : {"interpreter", "jit"}) check_page(page, engine);
  }
}

TEST_CASE("every example is run by a transcript") {
  std::string text;
  for (const fs::path& page : pages()) text += joined(lines_of(std::ifstream(page)));
  for (const auto& entry : fs::directory_iterator(fs::path(QBN_SOURCE_DIR) / "examples")) {
    const std::string name = entry.path().filename().string();
    if (name.ends_with("bn")) CHECK_MESSAGE(text.find("$ qbnc run examples/" + name) != std::string::npos, name);
  }
}
