unit_sources += files('forms_test.cpp', 'reference_test.cpp', 'shapes_test.cpp', 'stream_test.cpp')
