#include "common/wire/tools.hpp"

#include "common/base/text.hpp"

namespace sandglass {

CommandSpec tool_command(const ToolRequest& request, const std::string& user) {
  const bool takes_input =
      request.tool == Tool::write || request.tool == Tool::write_many || request.tool == Tool::unpack;
  return {.tool = encode(request), .user = user, .input = takes_input, .raw = true};
}

Error tool_error(const CommandResult& result, std::string_view errors) {
  if (result.error) return result.error->to_error();
  if (result.exit_code == 1 && !errors.empty()) return decode<Failure>(errors).to_error();
  return {Code::file_error, "the operation was cut short in the guest: " + std::string(name_of(result.reason))};
}

JsonPath JsonPath::of(const std::string& name) {
  return {name, is_utf8(name) ? std::nullopt : std::optional(to_hex(name))};
}

std::string JsonPath::exact() const {
  if (!path_hex) return path;
  std::string bytes(path_hex->size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* digits = &(*path_hex)[2 * i];
    std::from_chars(digits, digits + 2, reinterpret_cast<unsigned char&>(bytes[i]), 16);
  }
  return bytes;
}

}  // namespace sandglass
