// The messages that a guest sends. One that is accepted can be stored as JSON and read back.
#include "common/wire/messages.hpp"
#include "common/wire/tools.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace sandglass {
namespace {

template <typename Message>
void pass_on(std::string_view bytes, Encoding encoding) {
  const auto message = decode<Message>(bytes, encoding);
  try {
    require(encode(decode<Message>(encode(message))) == encode(message));
    decode<Message>(encode(message, Encoding::json), Encoding::json);
  } catch (const Error&) {
    require(false);
  }
}

// The first byte of an input chooses.
constexpr std::array readers{pass_on<Welcome>, pass_on<Usage>,    pass_on<CommandResult>, pass_on<Opening>,
                             pass_on<Failure>, pass_on<FileInfo>, pass_on<FileEvent>};

}  // namespace

std::vector<std::string> fuzz_seeds() {
  std::vector<std::string> seeds;
  const Failure failure{"NOT_FOUND", "cannot run it", "/bin/x", "ENOENT"};
  for (const auto encoding : {Encoding::msgpack, Encoding::json}) {
    auto choice = static_cast<char>(encoding == Encoding::json ? readers.size() : 0);
    const auto add = [&](const auto& message) { seeds.push_back(choice++ + encode(message, encoding)); };
    add(Welcome{});
    add(Usage{12.5, 1_MiB, 4_GiB});
    add(CommandResult{CommandEnd::exited, 1, 9, failure, 1500ms});
    add(Opening{CommandSpec{.argv = {"true"}, .env = {{"A", "b"}}, .terminal = TerminalSize{}}});
    add(failure);
    add(FileInfo{JsonPath::of("\xff"), "file"});
    add(FileEvent{"created", JsonPath::of("a")});
  }
  return seeds;
}

void fuzz(std::string_view input) {
  if (input.empty()) return;
  const auto choice = static_cast<unsigned char>(input[0]);
  const auto encoding = choice / readers.size() % 2 == 0 ? Encoding::msgpack : Encoding::json;
  readers.at(choice % readers.size())(input.substr(1), encoding);
}

}  // namespace sandglass
