#!/bin/bash
# Runs as root in Packer's guest. It does what images/builder/customize.sh does in a chroot, on a system that has
# systemd and a kernel of its own.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1

recipe=/var/tmp/recipe

# They would hold the package lock, or change the image under a run.
stop_updaters() {
  systemctl mask --now apt-daily.{timer,service} apt-daily-upgrade.{timer,service} unattended-upgrades.service \
    snapd.{service,socket,seeded.service,snap-repair.timer} {motd-news,ua-timer,fwupd-refresh,man-db}.timer \
    update-notifier-{download,motd}.timer {dpkg-db-backup,e2scrub_all,fstrim}.timer
  echo 'APT::Periodic::Enable "0";' >/etc/apt/apt.conf.d/99sandglass
}

install_packages() {
  local wanted
  mapfile -t wanted <"$recipe/wanted"
  if [[ $OFFLINE != true ]]; then
    apt-get update
    apt-get dist-upgrade --yes
  fi
  apt-get install --yes --no-install-recommends kmod "${wanted[@]}"
  apt-get clean
}

install_agent() {
  install -m 644 "$recipe/sandglass-agent.service" /etc/systemd/system/
  systemctl enable sandglass-agent
  # shellcheck disable=SC2016 # This is Perl.
  echo '$nrconf{override_rc}{qr(^sandglass-agent)} = 0;' | install -D -m 644 /dev/stdin /etc/needrestart/conf.d/sandglass.conf
  install -m 644 "$recipe/checks.json" /etc/sandglass/
  dpkg --print-architecture >/etc/sandglass/systemd
}

# A sandbox has no network card, metadata service, firmware or login, and the agent sets its clock and its rules.
leave_the_cloud() {
  touch /etc/cloud/cloud-init.disabled
  rm -rf /var/lib/cloud /etc/netplan/*
  systemctl disable ssh.service ssh.socket || systemctl disable ssh.service
  systemctl mask systemd-networkd.{service,socket} systemd-{networkd-wait-online,resolved,timesyncd}.service \
    {networking,nftables,ufw,chrony,multipathd,grub-common,grub-initrd-fallback,serial-getty@,getty@,getty-static}.service
}

# Its status is that of the source's own configuration, of which only the end matters here.
cloud-init status --wait || true
mkdir "$recipe"
tar --extract --file "$recipe.tar" --directory "$recipe" --no-same-owner
stop_updaters
install_packages
tar --create --directory "$recipe/tree" . | tar --extract --directory / --no-overwrite-dir --keep-directory-symlink
install_agent
leave_the_cloud
bash "$recipe/builder/provision.sh" "$recipe"
rm -rf "$recipe" "$recipe.tar"
