manual_sources = files('completions.cpp', 'page.cpp', 'signature.cpp')
