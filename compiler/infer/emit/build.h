// Compiling ahead of time: an object file, and the C header that declares it.
#pragma once

#include "compiler/infer/emit/case_program.h"

namespace qbn::emitter {

/// `name` is a C identifier.
BuiltModel build_object(const Signature& signature, const CaseProgram& written, const std::string& name,
                        const BuildOptions& options);

std::string write_header(const Signature& signature, const CaseProgram& program, const std::string& name);

}  // namespace qbn::emitter
