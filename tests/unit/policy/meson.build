unit_sources += files('failures_test.cpp', 'metering_test.cpp', 'plan_test.cpp', 'queue_test.cpp', 'sizes_test.cpp')
