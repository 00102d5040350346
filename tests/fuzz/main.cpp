#include <csignal>
#include <cstdint>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "tests/fuzz/fuzz.hpp"

// The first argument is the folder of the corpus, to which the seeds are added.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  using namespace sandglass;
  std::signal(SIGPIPE, SIG_IGN);
  const std::string corpus = *count > 1 ? (*arguments)[1] : "";
  if (!file_exists(corpus + "/.") || corpus.empty()) return 0;
  int number = 0;
  for (const auto& seed : fuzz_seeds()) write_file(corpus + "/seed-" + std::to_string(++number), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    sandglass::fuzz({reinterpret_cast<const char*>(bytes), size});
  } catch (const sandglass::Error&) {  // NOLINT(bugprone-empty-catch): the input was refused.
  }
  return 0;
}
