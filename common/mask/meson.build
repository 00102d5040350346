mask_sources = files()
