unit_sources += files('link_test.cpp', 'mailbox_test.cpp', 'schema_test.cpp')
