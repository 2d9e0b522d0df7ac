#include "compiler/driver/destination.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "compiler/front/syntax/parse.h"
#include "compiler/infer/decision/policy_file.h"
#include "compiler/support/output.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

namespace fs = std::filesystem;

/// Enough of a file to tell its kind, since it may be vast.
std::string start_of(const std::string& path) {
  std::string text(1U << 16U, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  return text;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool is_source(const std::string& path) {
  try {
    Report report;
    return !parse_file(*read_source(path), report).statements.empty() && !report.failed();
  } catch (const Error&) {
    return false;
  }
}

/// By the names that it exports. They lie at its end, so all of it is read.
bool is_built_object(const std::string& path) {
  const std::string bytes(std::istreambuf_iterator<char>(std::ifstream(path, std::ios::binary).rdbuf()), {});
  return contains(bytes, "_marginals_in") || contains(bytes, "_step_in");
}

void check_contents(const std::string& path, Product product) {
  const std::string extension = fs::path(fold_case(path)).extension();
  const auto require = [&](bool holds, std::string_view kind) {
    if (!holds) wrong_call("{} exists and is not {}; remove it, or choose another name", path, kind);
  };
  switch (product) {
    case Product::Model:
      if (extension.empty()) require(is_source(path), "a model");
      if (extension == ".xml") require(contains(start_of(path), "<BIF") || contains(start_of(path), "<bif"), "XMLBIF");
      return;
    case Product::Picture:
      return require(!extension.empty() || start_of(path).starts_with("digraph"), "a picture");
    case Product::Header:
      return require(contains(start_of(path), "Made by qbnc build"), "a header that qbnc built");
    case Product::Policy:
      return require(start_of(path).starts_with(decision::policy_mark), "a policy");
    case Product::Object:
      return require(is_built_object(path), "an object that qbnc built");
  }
}

}  // namespace

void check_destination(const std::string& path, Product product, std::span<const SourcePtr> sources) {
  check_writable(path);
  std::error_code unknown;
  if (is_stream(path) || !fs::exists(path, unknown) || fs::is_empty(path, unknown)) return;
  for (const SourcePtr& source : sources) {
    if (fs::equivalent(source->name, path, unknown)) wrong_call("{} is part of the model; choose another name", path);
  }
  check_contents(path, product);
}

void Destination::check(Product product, std::span<const SourcePtr> sources) const {
  if (is_unnamed()) return;
  const std::string& path = options_.output;
  std::error_code unknown;
  if (!is_stream(path) && fs::equivalent(options_.request.data, path, unknown))
    wrong_call("{} is the data; choose another --output", path);
  check_destination(path, product, sources);
}

std::string Destination::name_for(const Network& network) const {
  const std::string& path = options_.output;
  const bool has_format = !is_unnamed() && (fs::path(path).has_extension() || !is_stream(path));
  return has_format ? path : network.is_dynamic() ? "stdout.dbn" : "stdout.qbn";
}

void Destination::deliver(const WrittenModel& product) const {
  if (is_unnamed() || is_standard_output(options_.output)) {
    (output_.write_file ? output_.write_file : output_.write)(product.text);
  } else {
    write_file(options_.output, product.text);
  }
  std::ranges::for_each(product.warnings, output_.warn);
}

}  // namespace qbn
