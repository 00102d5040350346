unit_sources += files('hand_in_test.cpp', 'machine_test.cpp', 'time_test.cpp')
