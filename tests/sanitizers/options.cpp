// Linked into every program of a sanitized build, since keepers are given no environment.

#ifndef REPORTS
#define REPORTS "."
#endif
#define COMMON "log_path=" REPORTS "/report:print_stacktrace=1"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers look for these names.
extern "C" {

// Looking for leaks needs ptrace, which keepers forbid themselves. The unit tests turn it on again.
const char* __asan_default_options() { return COMMON ":detect_leaks=0:quarantine_size_mb=4:verify_asan_link_order=0"; }
const char* __ubsan_default_options() { return COMMON; }
const char* __tsan_default_options() { return COMMON ":report_thread_leaks=0:atexit_sleep_ms=0"; }
// That library is not instrumented, so the guards of its static variables go unseen.
const char* __tsan_default_suppressions() { return "called_from_lib:libcpp-httplib.so\n"; }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
