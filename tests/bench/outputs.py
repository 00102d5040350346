"""Reading a full log, and handing in and fetching a bundle at its limits."""

from pathlib import Path

from timing import Rows, fresh_home, interleaved, ms, running, timed

FILL_LOG = "seq 2000000 >/tmp/lines; for _ in 1 2 3 4; do cat /tmp/lines; done"
FILL_BUNDLE = ("import os; os.mkdir('out'); block = os.urandom(53_000)\n"
               "for number in range(10_000): open(f'out/{number}', 'wb').write(b'%d' % number + block)")


def measure(sandglass: Path) -> Rows:
    with fresh_home(sandglass) as home:
        box = home.create("--secret", "S", "--bundle", "out")
        for _ in range(9):
            box.sh(FILL_LOG)
        box.exec("--timeout", "10m", "--", "python3", "-c", FILL_BUNDLE, timeout=600)
        hand_in = timed(running([sandglass, "rm", box.id], home.env))()
        tail, whole, fetch = interleaved(3, *(timed(running([sandglass, *words], home.env)) for words in (
            ["logs", box.id, "--tail", "10"], ["logs", box.id], ["bundle", box.id, "-o", home.home.parent / "out"])))
    return [("`logs` of 512 MB", f"last 10 lines {ms(tail)}; all {ms(whole)}"),
            ("Bundle of 10,000 files, 505 MB", f"handed in {ms(hand_in)}; fetched {ms(fetch)}")]
