supervisor_sources += files()
