# What `meson install` adds to the programs.
prefix = get_option('prefix')
data_dir = get_option('datadir')
recipes_dir = data_dir / 'sandglass/images'
manual_dir = data_dir / 'doc/sandglass'

# The links are relative where they can be, so that the prefix can be moved.
foreach name, places : {
  'recipes': [programs_dir, recipes_dir],
  'sandglass': [get_option('bindir'), programs_dir / 'sandglass'],
}
  target = places[1]
  if places[0].startswith('/')
    target = prefix / target
  else
    foreach _ : places[0].split('/')
      target = '..' / target
    endforeach
  endif
  install_symlink(name, pointing_to: target, install_dir: places[0])
endforeach

install_subdir('../images', install_dir: recipes_dir, strip_directory: true)
install_subdir('../docs', install_dir: manual_dir)
install_subdir('../examples', install_dir: manual_dir)
install_data('../LICENSE', '../README.md', install_dir: manual_dir)
install_data('Caddyfile', install_dir: manual_dir / 'deploy')
install_subdir('nomad', install_dir: manual_dir / 'deploy')
install_subdir('prometheus', install_dir: manual_dir / 'deploy')

custom_target(
  output: 'sandglass.1',
  command: [cli, '--manual'],
  depends: server,
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
install_data('completions/sandglass', install_dir: data_dir / 'bash-completion/completions')
install_data('completions/_sandglass', install_dir: data_dir / 'zsh/site-functions')
install_data('completions/sandglass.fish', install_dir: data_dir / 'fish/vendor_completions.d')

install_data(
  'sandglass-image.service',
  'sandglass-image.timer',
  'sandglass-vms.service',
  'sandglass.service',
  'sandglass.slice',
  'sandglass.socket',
  install_dir: 'lib/systemd/system',
)
