#include "supervisor/cli/mask_command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <vector>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/schema.hpp"

namespace sandglass {
namespace {

constexpr ByteSize read_size = 128_KiB;

std::vector<std::string> read_secrets(const std::string& path) {
  const std::string json = read_file(path);
  try {
    return decode<std::vector<std::string>>(json, Encoding::json);
  } catch (const Error&) {
    // The parser's own message may quote the file.
    throw Error(Code::invalid_argument,
                fmt::format(R"({} is not a JSON array of strings; write it as ["first", "second"])", printable(path)));
  }
}

std::shared_ptr<const SecretSet> load_secrets(const std::string& path) {
  const std::vector<std::string> values = read_secrets(path);
  for (std::size_t index = 0; index < values.size(); ++index) {
    check_secret(fmt::format("{} of {}", index + 1, path), values[index]);
  }
  return compile_secrets(values);
}

}  // namespace

int run_mask(const std::string& secrets_file, Shapes shapes) {
  Masker masker(load_secrets(secrets_file), shapes);
  std::vector<char> buffer(read_size.bytes);
  while (const std::size_t size = read_some(STDIN_FILENO, buffer)) {
    write_all(STDOUT_FILENO, masker.feed({buffer.data(), size}));
  }
  write_all(STDOUT_FILENO, masker.finish());
  return 0;
}

}  // namespace sandglass
