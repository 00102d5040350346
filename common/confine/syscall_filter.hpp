// A seccomp filter that closes the usual ways up: mounts, namespaces, bpf, modules, keyrings and their like.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>

namespace sandglass {

// A filter cannot see clone3's flags. Reported as missing, it makes libraries fall back to clone, whose flags it can.
// Whoever allows it must rule out user namespaces in another way.
enum class Clone3 : std::uint8_t { missing, allowed };

class SyscallFilter {
 public:
  // Holds if that argument, masked, has the value.
  struct Test {
    unsigned argument;
    std::uint64_t mask;
    std::uint64_t value;
  };

  explicit SyscallFilter(Clone3 clone3);
  // They fail with EPERM.
  SyscallFilter& deny(std::initializer_list<const char*> names);
  // With an `error` of 0, the call does nothing and returns 0. A number is for a call that libseccomp cannot name.
  void fail(const char* name, int error, std::optional<Test> when = {});
  void fail(int number, int error, std::optional<Test> when = {});
  // Binds the calling thread and all that it starts, and forbids them new privileges.
  void load();
  // The BPF instructions, for another process to load.
  std::string compile();

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

// Nothing that the calling thread executes from now on can gain a capability. Needs CAP_SETPCAP.
void drop_bounding_capabilities();

}  // namespace sandglass
