#include "compiler/driver/tools/graphviz.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <thread>

#include "compiler/support/error.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {

std::string picture_format(const std::string& path) {
  constexpr auto rendered = std::to_array<std::string_view>({".svg", ".png", ".pdf", ".jpg", ".jpeg"});
  const std::string extension = std::filesystem::path(fold_case(path)).extension();
  if (extension.empty() || extension == ".dot" || extension == ".gv") return "";
  if (std::ranges::count(rendered, extension) == 0)
    wrong_call("{} names no format of pictures: there are .dot, .gv, {}", path, fmt::join(rendered, ", "));
  return extension.substr(1);
}

std::string render(const std::string& dot, const std::string& format) {
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  const File input(std::tmpfile(), std::fclose);
  const File output(std::tmpfile(), std::fclose);
  if (!input || !output || std::fputs(dot.c_str(), input.get()) < 0 || std::fseek(input.get(), 0, SEEK_SET) != 0)
    fail({}, "cannot write a temporary file for Graphviz");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  std::string program = "dot";
  std::string option = "-T" + format;
  const std::array<char*, 3> arguments{program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) fail({}, "this picture needs Graphviz, and its program 'dot' is not on the PATH");
  if (error != 0) fail({}, "cannot run Graphviz's 'dot': {}", std::generic_category().message(error));
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
    if (runtime::should_stop()) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  runtime::poll();
  if (ended != child || status != 0) fail({}, "Graphviz failed to lay the picture out");
  std::string picture(std::max<off_t>(lseek(fileno(output.get()), 0, SEEK_END), 0), '\0');
  if (pread(fileno(output.get()), picture.data(), picture.size(), 0) != std::ssize(picture))
    fail({}, "cannot read what Graphviz wrote");
  return picture;
}

}  // namespace qbn
