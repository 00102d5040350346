# For `promtool test rules`. The host `bad` has the trouble, and `good` comes near it.
rule_files: [alerts.yml]

tests:
  - name: a supervisor that is down, and one that restarts
    interval: 1m
    input_series:
      - {series: 'up{job="sandglass", instance="bad"}', values: 0x9}
      - {series: 'up{job="sandglass", instance="good"}', values: 1 1 1 1 0 0 1}
      - {series: 'up{job="other", instance="good"}', values: 0x9}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="SandglassDown", instance="bad"}', value: 1}]

  - name: a drain is no illness, until it is forgotten
    interval: 1m
    input_series:
      - {series: 'sandglass_healthy{instance="bad"}', values: 0x9}
      - {series: 'sandglass_draining{instance="bad"}', values: 0x9}
      - {series: 'sandglass_healthy{instance="good"}', values: 0x370}
      - {series: 'sandglass_draining{instance="good"}', values: 1x370}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="SandglassUnhealthy", instance="bad"}', value: 1}]
      - expr: *firing
        eval_time: 365m
        exp_samples: [{labels: '{alertname="SandglassDrainForgotten", instance="good"}', value: 1}]

  - name: only the platform's faults count, and a restart adds none
    interval: 1m
    input_series:
      - {series: 'sandglass_endings_total{instance="bad", fault="platform", reason="vm_lost"}', values: 0x20 1x40}
      - {series: 'sandglass_endings_total{instance="good", fault="platform", reason="vm_lost"}', values: 3x20 0x40}
      - {series: 'sandglass_endings_total{instance="good", fault="workload", reason="vm_lost"}', values: 0+1x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: [{labels: '{alertname="SandglassPlatformFaults", instance="bad"}', value: 1}]
      - {expr: *firing, eval_time: 40m, exp_samples: []}

  - name: a queue that stands, and one that moves
    interval: 1m
    input_series:
      - {series: 'sandglass_queue_wait_seconds{instance="bad"}', values: 0+60x40}
      - {series: 'sandglass_queue_wait_seconds{instance="good"}', values: 1700x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="SandglassQueueStuck", instance="bad"}', value: 1}]

  - name: many slow starts, and a few
    interval: 1m
    input_series:
      - {series: 'sandglass_start_seconds_bucket{instance="bad", le="10"}', values: 0+8x40}
      - {series: 'sandglass_start_seconds_bucket{instance="bad", le="60"}', values: 0+10x40}
      - {series: 'sandglass_start_seconds_bucket{instance="bad", le="+Inf"}', values: 0+10x40}
      - {series: 'sandglass_start_seconds_count{instance="bad"}', values: 0+10x40}
      - {series: 'sandglass_start_seconds_bucket{instance="good", le="10"}', values: 0x40}
      - {series: 'sandglass_start_seconds_bucket{instance="good", le="60"}', values: 0x20 3x20}
      - {series: 'sandglass_start_seconds_bucket{instance="good", le="+Inf"}', values: 0x20 3x20}
      - {series: 'sandglass_start_seconds_count{instance="good"}', values: 0x20 3x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="SandglassSlowStarts", instance="bad"}', value: 1}]

  - name: guests that keep falling silent, and one that did once
    interval: 1m
    input_series:
      - {series: 'sandglass_lease_age_seconds{instance="bad"}', values: 40 1 1 40 1 1 40 1 1 40 1 1 40}
      - {series: 'sandglass_lease_seconds{instance="bad"}', values: 60x12}
      - {series: 'sandglass_lease_age_seconds{instance="good"}', values: 1x9 55 1 1}
      - {series: 'sandglass_lease_seconds{instance="good"}', values: 60x12}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples: [{labels: '{alertname="SandglassGuestsFallSilent", instance="bad"}', value: 1}]

  - name: only the weekly image is expected to be new
    interval: 1m
    input_series:
      - {series: 'sandglass_image_age_seconds{instance="bad", image="weekly"}', values: 1400000x2}
      - {series: 'sandglass_image_age_seconds{instance="good", image="weekly"}', values: 1200000x2}
      - {series: 'sandglass_image_age_seconds{instance="good", image="base"}', values: 9000000x2}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: [{labels: '{alertname="SandglassImageStale", instance="bad"}', value: 1}]
