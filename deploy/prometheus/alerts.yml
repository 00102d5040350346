groups:
  - name: sandglass
    rules:
      - alert: SandglassDown
        expr: up{job="sandglass"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The supervisor does not answer. Its VMs run on, but nothing new starts.

      - alert: SandglassUnhealthy
        expr: sandglass_healthy == 0 unless sandglass_draining == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The host is short of disk or memory, or its database fails. /health says which.

      - alert: SandglassDrainForgotten
        expr: sandglass_draining == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: The host has refused work for hours. `sandglass drain --cancel` ends that.

      - alert: SandglassPlatformFaults
        expr: sum without (reason, fault) (increase(sandglass_endings_total{fault="platform"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A sandbox ended by the platform's fault. `sandglass ls --all` has its reason.

      - alert: SandglassQueueStuck
        expr: sandglass_queue_wait_seconds > 30 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A sandbox has been queued for over half an hour. `sandglass show` says why.

      # A template's first boot is slow, so a few starts are not enough.
      - alert: SandglassSlowStarts
        expr: >-
          histogram_quantile(0.9, rate(sandglass_start_seconds_bucket[30m])) > 10
          and increase(sandglass_start_seconds_count[30m]) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than one start in ten takes over ten seconds.

      - alert: SandglassGuestsFallSilent
        expr: max_over_time(sandglass_lease_age_seconds[5m]) > sandglass_lease_seconds / 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Guests keep missing heartbeats for half a lease. The host may be overloaded.

      - alert: SandglassImageStale
        expr: sandglass_image_age_seconds{image="weekly"} > 15 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: The weekly image has missed two updates. `sandglass image update weekly` shows why.
