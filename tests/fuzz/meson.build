# libFuzzer targets, built by `scripts/build fuzzers` as build/tests/fuzz/fuzz-NAME.
#
# To add one, write NAME.cpp after fuzz.hpp, and list it here with the sources that it is to explore. Clang compiles
# those with coverage and sanitizers; the rest of what it needs comes from the libraries as they are.
fuzz_targets = {
  'dns': ['supervisor/net/dns'],
  'frame': ['common/base/byte_queue', 'common/wire/frame'],
  'hand_in': ['common/wire/frame', 'common/wire/schema', 'supervisor/keeper/hand_in', 'supervisor/keeper/redactor'],
  'inspector': ['supervisor/net/host_pattern', 'supervisor/net/inspector', 'supervisor/net/tls_hello'],
  'link': ['common/base/byte_queue', 'common/wire/connection', 'common/wire/frame', 'common/wire/link'],
  'message': ['common/base/clock', 'common/base/units', 'common/wire/schema'],
}

# Through `env`, so that only those who fuzz need clang.
clang = ['env', 'clang++-19', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
clang_compile = clang + ['-std=c++20', '-O1', '-gline-tables-only', '-I' + meson.project_source_root()]
fuzz_libraries = ['-Wl,--start-group', supervisor_libraries, 'common/libcommon.a', '-Wl,--end-group']
fuzz_libraries += ['-larchive', '-lcrypto', '-lzstd']

fuzz_objects = {}
fuzzers = []
fuzz_sources = files('main.cpp')
foreach name, explored : fuzz_targets
  objects = []
  foreach source : explored + ['tests/fuzz/main', 'tests/fuzz/' + name]
    if source not in fuzz_objects
      fuzz_objects += {
        source: custom_target(
          input: '../../' + source + '.cpp',
          output: source.underscorify() + '.o',
          depfile: source.underscorify() + '.d',
          command: clang_compile + ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
        ),
      }
    endif
    objects += fuzz_objects[source]
  endforeach
  fuzzers += custom_target(
    input: objects,
    output: 'fuzz-' + name,
    command: clang + ['@INPUT@', fuzz_libraries, '-o', '@OUTPUT@'],
    depends: unit_tests,  # And so on the libraries.
  )
  fuzz_sources += files(name + '.cpp')
endforeach
alias_target('fuzzers', fuzzers)

# Never built. It puts the sources in compile_commands.json, for clang-tidy.
static_library('fuzz-sources', fuzz_sources, dependencies: supervisor, build_by_default: false)
