# Boots a distribution's cloud image, and provisions it over SSH from a staged recipe. packer/build prepares the inputs.

variable "source_image" {
  type        = string
  description = "The path or address of a cloud image, which has cloud-init"
}

variable "source_checksum" {
  type        = string
  description = "Such as sha256:DIGITS or file:ADDRESS, or none"
}

variable "inputs" {
  type        = string
  description = "The folder that has recipe.tar, the SSH key and cloud-init's seed"
}

variable "output" {
  type        = string
  description = "The folder to make, for disk.qcow2"
}

variable "accelerator" {
  type        = string
  default     = "tcg"
  description = "kvm is much faster, for the host's own architecture"
}

variable "disk_size" {
  type    = string
  default = "20G"
}

variable "offline" {
  type        = bool
  default     = false
  description = "The guest gets no network and no updates, so the source must have the recipe's packages"
}

variable "arm64_firmware" {
  type    = string
  default = "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd"
}

variable "extra_qemu_args" {
  type    = list(list(string))
  default = []
}

locals {
  qemu_args = concat([
    ["-cpu", var.accelerator == "kvm" ? "host" : "max"],
    ["-boot", "strict=off"],
    ["-serial", "file:${var.output}/console.log"],
    ["-drive", "if=virtio,format=qcow2,cache=unsafe,discard=unmap,file=${var.output}/disk.qcow2"],
    ["-drive", "if=virtio,format=raw,read-only=on,file.driver=vvfat,file.label=CIDATA,file.dir=${var.inputs}/seed"],
    ["-netdev", "user,id=user.0,restrict=${var.offline ? "on" : "off"},hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
  ], var.extra_qemu_args)
}

source "qemu" "cloud" {
  iso_url              = var.source_image
  iso_checksum         = var.source_checksum
  disk_image           = true
  disk_size            = var.disk_size
  format               = "qcow2"
  skip_compaction      = true
  output_directory     = var.output
  vm_name              = "disk.qcow2"
  accelerator          = var.accelerator
  cpus                 = 2
  memory               = 2048
  headless             = true
  boot_wait            = "1s"
  ssh_username         = "root"
  ssh_private_key_file = "${var.inputs}/key"
  ssh_timeout          = "30m"
  # cloud-init adds the key some time after sshd has started.
  ssh_handshake_attempts = 1000
  shutdown_command       = "rm -rf /root/.ssh && systemctl poweroff"
}

build {
  source "qemu.cloud" {
    name         = "amd64"
    qemu_binary  = "qemu-system-x86_64"
    machine_type = "q35"
    qemuargs     = local.qemu_args
  }

  source "qemu.cloud" {
    name         = "arm64"
    qemu_binary  = "qemu-system-aarch64"
    machine_type = "virt"
    qemuargs     = concat(local.qemu_args, [["-bios", var.arm64_firmware]])
  }

  provisioner "file" {
    source      = "${var.inputs}/recipe.tar"
    destination = "/var/tmp/recipe.tar"
  }

  provisioner "shell" {
    script           = "${path.root}/provision.sh"
    environment_vars = ["OFFLINE=${var.offline}"]
  }
}
