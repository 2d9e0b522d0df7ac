// The commands that work on a model instead of answering its questions.
#pragma once

#include "compiler/apps/cli/options.h"

namespace qbn::cli {

void check(const std::string& path, Network network, const Options& options);
void test(const std::string& path, const Network& network, const Options& options);
void convert(Network network, const Options& options);
void fit(const Options& options);
void build(Network network, const Options& options);
void draw(const Network& network, const Options& options);

}  // namespace qbn::cli
