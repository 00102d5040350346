# For a supervisor that runs with `serve --metrics 127.0.0.1:9470`. The rules expect the job to have this name.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: sandglass
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9470"]
