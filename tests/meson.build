subdir('unit')
subdir('fuzz')
subdir('soak')
