"""The shipped rules and scrape job, with promtool and Prometheus itself."""

import json
import re
import subprocess
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import yaml

from support.harness import ROOT, eventually
from support.processes import Process
from support.team import free_ports, serving, tool

SHIPPED = ROOT / "deploy/prometheus"


def promtool(*words, input=None):
    done = subprocess.run([tool("promtool"), *words], input=input, capture_output=True, cwd=SHIPPED)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def test_each_alert_fires_when_it_should_and_not_before():
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "alerts_test.yml")
    alerts = re.findall(r"alert: (\w+)", (SHIPPED / "alerts.yml").read_text())
    assert set(re.findall(r'alertname="(\w+)"', (SHIPPED / "alerts_test.yml").read_text())) == set(alerts)


def test_prometheus_scrapes_a_supervisor_and_alerts_on_a_lost_vm(sandglass, tmp_path):
    metrics_port, port = free_ports(2)
    sandglass.start("serve", "--metrics", f"127.0.0.1:{metrics_port}", stderr=subprocess.DEVNULL)
    settings = yaml.safe_load((SHIPPED / "prometheus.yml").read_text())
    [job] = settings["scrape_configs"]
    job.update(scrape_interval="1s", static_configs=[{"targets": [f"127.0.0.1:{metrics_port}"]}])
    settings.update({"rule_files": [str(SHIPPED / "alerts.yml")], "global": {"evaluation_interval": "500ms"}})
    (tmp_path / "prometheus.yml").write_text(json.dumps(settings))

    def query(expression):
        try:
            url = f"http://127.0.0.1:{port}/api/v1/query?" + urlencode({"query": expression})
            return [each["metric"] for each in json.load(build_opener(ProxyHandler({})).open(url))["data"]["result"]]
        except OSError:  # It listens before it is ready.
            return []

    with serving([tool("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                  f"--web.listen-address=127.0.0.1:{port}"], tmp_path, port):
        eventually((sandglass.home / "api.sock").exists)
        box = sandglass.create()
        eventually(lambda: query('sandglass_sandboxes{job="sandglass", state="running"} == 1'))
        promtool("check", "metrics", input=sandglass.api("GET", "/metrics").body)
        scraped = {each["__name__"] for each in query('{job="sandglass"}')}
        assert set(re.findall(r"sandglass_\w+", (SHIPPED / "alerts.yml").read_text())) <= scraped
        assert query('ALERTS{alertstate="firing"}') == []
        Process(box.show()["qemu_pid"]).kill()
        [alert] = eventually(lambda: query('ALERTS{alertstate="firing"}'))
        assert alert["alertname"] == "SandglassPlatformFaults"
