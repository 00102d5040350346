# A parameterised job whose payload is a run file. Nomad cannot choose resources or a datacenter at dispatch, so
# register it once for each class and location: nomad job run -var class=large -var location=eu-1 sandglass.nomad.hcl

variable "class" {
  type    = string
  default = "standard"
}

variable "location" {
  description = "A datacenter, or auto for any"
  type        = string
  default     = "auto"
}

variable "secrets" {
  description = "Items of the Nomad variable nomad/jobs/JOB, which every run of this job is granted"
  type        = list(string)
  default     = []
}

variable "classes" {
  description = "As in the hosts' config.yaml, with sizes in MB"
  type        = map(object({ cores = number, memory = number, disk = number }))
  default = {
    "small"    = { cores = 2, memory = 4096, disk = 30720 }
    "standard" = { cores = 2, memory = 8192, disk = 30720 }
    "large"    = { cores = 4, memory = 16384, disk = 51200 }
    "xlarge"   = { cores = 8, memory = 32768, disk = 102400 }
    "2xlarge"  = { cores = 16, memory = 65536, disk = 204800 }
  }
}

variable "mhz_per_core" {
  type    = number
  default = 2000
}

locals {
  job  = var.location == "auto" ? "sandglass-${var.class}" : "sandglass-${var.class}-${var.location}"
  size = var.classes[var.class]
}

job "sandglass" {
  id          = local.job
  name        = local.job
  type        = "batch"
  datacenters = [var.location == "auto" ? "*" : var.location]

  parameterized {
    payload = "required"
  }

  group "run" {
    # These three keep Nomad from trying again. Where it does so anyway, --deliver refuses to start.
    restart {
      attempts = 0
      mode     = "fail"
    }

    reschedule {
      attempts  = 0
      unlimited = false
    }

    disconnect {
      replace    = false
      lost_after = "3h"
    }

    ephemeral_disk {
      size = local.size.disk
    }

    task "run" {
      driver       = "raw_exec"
      kill_signal  = "SIGTERM"
      kill_timeout = "10m"

      # In a folder of its own, since a run file can copy in whatever lies beside it.
      dispatch_payload {
        file = "run/run.yaml"
      }

      config {
        command = "sandglass"
        args = concat(
          ["run", "local/run/run.yaml", "--class", var.class, "--deliver", "$${NOMAD_JOB_ID}"],
          ["--label", "nomad_job=$${NOMAD_JOB_ID}"],
          flatten([for name in var.secrets : ["--secret", name]]),
        )
      }

      dynamic "template" {
        for_each = var.secrets
        content {
          data        = "{{ with nomadVar \"nomad/jobs/${local.job}\" }}${template.value}={{ .${template.value}.Value | toJSON }}{{ end }}"
          destination = "secrets/${template.value}"
          perms       = "600"
          env         = true
          change_mode = "noop"

          error_on_missing_key = true
        }
      }

      resources {
        cpu    = local.size.cores * var.mhz_per_core
        memory = local.size.memory
      }
    }
  }
}
