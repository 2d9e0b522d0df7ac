// The commands that work on a model instead of answering its questions. `perform` has checked the options and added
// their evidence.
#pragma once

#include <qbn/commands.h>

#include "compiler/driver/model_data.h"

namespace qbn {

void check_command(Model model, const Options& options, const Output& output);
/// False if an assertion fails.
bool test_command(const Model& model, const Options& options, const Output& output);
void draw_command(Model model, const Options& options, const Output& output);
void convert_command(Model model, const Options& options, const Output& output);
void fit_command(Model model, const Options& options, const Output& output);
void build_command(Model model, const Options& options);

/// A dynamic model gives its first two steps, unless `steps` says how many.
Model as_static(Model model, std::optional<std::uint64_t> steps);

}  // namespace qbn
