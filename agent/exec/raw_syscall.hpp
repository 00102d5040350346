// System calls for a child that shares its parent's memory, errno included. They return -errno.
#pragma once

#include <linux/sched.h>
#include <sys/syscall.h>

#include <type_traits>

namespace sandglass {

inline long raw_syscall_words(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0) {
#if defined(__x86_64__)
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8) : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = a;
  register long x1 asm("x1") = b;
  register long x2 asm("x2") = c;
  register long x3 asm("x3") = d;
  register long x4 asm("x4") = e;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
  return x0;
#endif
}

template <typename Value>
long to_word(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

template <typename... Arguments>
long raw_syscall(long number, Arguments... arguments) {
  return raw_syscall_words(number, to_word(arguments)...);
}

// The C library has no clone3. The child calls `entry`, which must not return, on the stack that `arguments` gives.
inline long raw_clone3(clone_args& arguments, void (*entry)(void*), void* context) {
#if defined(__x86_64__)
  long result = SYS_clone3;
  asm volatile("syscall; test %%rax, %%rax; jnz 1f; mov %%rbx, %%rdi; call *%%rdx; 1:"
               : "+a"(result)
               : "D"(&arguments), "S"(sizeof arguments), "d"(entry), "b"(context)
               : "rcx", "r11", "memory", "cc");
  return result;
#elif defined(__aarch64__)
  register long x8 asm("x8") = SYS_clone3;
  register long x0 asm("x0") = to_word(&arguments);
  register long x1 asm("x1") = sizeof arguments;
  register long x2 asm("x2") = to_word(entry);
  register long x3 asm("x3") = to_word(context);
  asm volatile("svc 0; cbnz x0, 1f; mov x0, x3; blr x2; 1:" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#endif
}

}  // namespace sandglass
