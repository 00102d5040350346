#!/bin/sh
# Starts conda-forge's Python by its own path. Started through a link, it would make virtual environments that look for
# their library beside the link, and find the distribution's.
version=${0##*/python}
case $version in
  3.*) exec "/opt/python$version/bin/python" "$@" ;;
  *) exec "$(readlink /opt/python)/bin/python" "$@" ;;
esac
