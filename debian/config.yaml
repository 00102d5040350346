# The settings of this host's Sandglass service. /usr/share/doc/sandglass/docs/configuration.md lists them.
# The file is read again whenever the operator creates a sandbox.
#
# default_class: small
