mask_sources = files('masker.cpp')
