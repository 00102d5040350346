# What a Nomad client needs for Sandglass's job. Its `datacenter` is the `location` in the host's config.yaml.
client {
  # Time for a stopped run to collect and deliver its bundle.
  max_kill_timeout = "10m"
}

plugin "raw_exec" {
  config {
    enabled = true
  }
}
