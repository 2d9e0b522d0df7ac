// Writing files so that no failure loses what was there. A stream (a pipe, a device, or a descriptor's name such as
// /dev/stdout) is written as it was opened, and so an append stays one.
#pragma once

#include <string>
#include <string_view>

namespace qbn {

bool is_stream(const std::string& path);
/// Whether it is a name for that descriptor, such as /dev/stdout.
bool is_standard_output(const std::string& path);
/// Throws now what writing would throw later, as far as that can be known, and changes nothing.
void check_writable(const std::string& path);

/// A file is replaced only once the new one is whole, and keeps its permissions. A failure is an Error.
void write_file(const std::string& path, std::string_view text);
/// By path and text. None is replaced until all are whole.
void write_files(std::initializer_list<std::pair<std::string, std::string_view>> files);

}  // namespace qbn
