supervisor_sources += files(
  'accounts.cpp',
  'advice.cpp',
  'failures.cpp',
  'metering.cpp',
  'placement.cpp',
  'plan.cpp',
  'queue.cpp',
  'rates.cpp',
  'sizes.cpp',
  'time.cpp',
)
