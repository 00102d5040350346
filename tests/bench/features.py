"""What the matrix times. A feature prepares for a size, and gives a trial that does the work through any interface."""

import itertools
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import samples
from interfaces import IMAGE, Cli, Interface
from support.containers import busybox, entry, layer, oci_layout

MB = 1 << 20
SMALL_FILE = 2000
# A bundle may have 10,000 files and 512 MB.
BUNDLE_FILE = 512 * MB // 10_000

Trial = Callable[[Interface], None]


class Lab:
    """Prepares sandboxes and files, which last until `clear`, and holds the time of the last trial."""

    def __init__(self, home: Any, folder: Path) -> None:
        self.home, self.folder = home, folder
        self.cli = Cli(home)
        self.numbers = itertools.count()
        self.seconds = 0.0

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds = time.perf_counter() - start

    def path(self) -> Path:
        return self.folder / f"item{next(self.numbers)}"

    def file(self, megabytes: int) -> Path:
        path = self.path()
        path.write_bytes(samples.text(megabytes * MB))
        return path

    def tree(self, files: int, mean_size: int = SMALL_FILE) -> Path:
        return samples.write_tree(self.path(), files, files * mean_size)

    def box(self, content: Path | None = None) -> str:
        """A sandbox with a secret to mask, and with the file or folder as /var/tmp/data."""
        box = self.cli.words("create", "--image", IMAGE, "--secret", "S")[0]
        if content:
            self.cli.put_file(box, content, "/var/tmp/data")
        return box

    def files_in_guest(self, box: str, folder: str) -> int:
        return self.cli.run(box, f"find {folder} -type f -printf .")

    def remove(self, boxes: list[str]) -> None:
        if boxes:
            self.cli.words("rm", *boxes)

    def clear(self) -> None:
        self.remove(self.cli.words("ls", "-q"))
        subprocess.run(["find", self.folder, "-mindepth", "1", "-delete"], check=True)


def files_in(folder: Path) -> int:
    return sum(len(names) for _, _, names in os.walk(folder))


def start(lab: Lab, count: int) -> Trial:
    def trial(via: Interface) -> None:
        with lab.timing():
            boxes = [via.start() for _ in range(count)]
        lab.remove(boxes)

    return trial


def destroy(lab: Lab, count: int) -> Trial:
    def trial(via: Interface) -> None:
        boxes = [via.start() for _ in range(count)]
        with lab.timing():
            for box in boxes:
                via.destroy(box)
        assert via.count() == 0

    return trial


def command(lab: Lab, count: int) -> Trial:
    box = lab.box()

    def trial(via: Interface) -> None:
        via.run(box, "true")
        with lab.timing():
            assert sum(via.run(box, "echo ok") for _ in range(count)) == 3 * count

    return trial


def output(lab: Lab, megabytes: int) -> Trial:
    content = lab.file(megabytes)

    def trial(via: Interface) -> None:
        box = lab.box(content)  # A full log would cost less.
        via.run(box, "cat /dev/null")
        with lab.timing():
            assert via.run(box, "cat /var/tmp/data") == megabytes * MB
        lab.remove([box])

    return trial


def file_in(lab: Lab, megabytes: int) -> Trial:
    source = lab.file(megabytes)

    def trial(via: Interface) -> None:
        box = via.start()
        with lab.timing():
            via.put_file(box, source, "/var/tmp/data")
        assert lab.cli.words("exec", box, "--", "stat", "-c", "%s", "/var/tmp/data") == [str(megabytes * MB)]
        lab.remove([box])

    return trial


def file_out(lab: Lab, megabytes: int) -> Trial:
    box = lab.box(lab.file(megabytes))

    def trial(via: Interface) -> None:
        via.run(box, "true")
        target = lab.path()
        with lab.timing():
            via.get_file(box, "/var/tmp/data", target)
        assert target.stat().st_size == megabytes * MB
        target.unlink()

    return trial


def tree_in(lab: Lab, files: int) -> Trial:
    source = lab.tree(files)

    def trial(via: Interface) -> None:
        with lab.timing():
            box = via.start_with_tree(source)  # MCP takes a tree only at the start.
        assert lab.files_in_guest(box, "/workspace") == files
        lab.remove([box])

    return trial


def fetching(lab: Lab, files: int, fetch: Callable[[Interface, Path], None]) -> Trial:
    def trial(via: Interface) -> None:
        target = lab.path()
        with lab.timing():
            fetch(via, target)
        assert files_in(target) == files
        shutil.rmtree(target)

    return trial


def tree_out(lab: Lab, files: int) -> Trial:
    box = lab.box(lab.tree(files))
    return fetching(lab, files, lambda via, target: via.get_tree(box, "/var/tmp/data", target))


def hand_in(lab: Lab, via: Interface, source: Path) -> str:
    box = via.start_with_bundle("out")
    lab.cli.put_tree(box, source, "out")
    with lab.timing():
        via.destroy(box)
    assert lab.home("show", box, "--json").json["bundle"]["files"] == files_in(source)
    return box


def bundle(lab: Lab, files: int) -> Trial:
    source = lab.tree(files, BUNDLE_FILE)

    def trial(via: Interface) -> None:
        hand_in(lab, via, source)

    return trial


def download(lab: Lab, files: int) -> Trial:
    box = hand_in(lab, lab.cli, lab.tree(files, BUNDLE_FILE))
    return fetching(lab, files + 1, lambda via, target: via.get_bundle(box, target))  # With the manifest.


def log(lab: Lab, megabytes: int) -> Trial:
    box = lab.box(lab.file(megabytes))
    lab.cli.words("exec", box, "--detach", "--name", "job", "--", "cat", "/var/tmp/data")
    lab.cli.words("wait", box, "job")
    size = lab.cli.read_log(box, "job")  # What has the shape of a credential is masked.
    assert size > 0.99 * megabytes * MB

    def trial(via: Interface) -> None:
        with lab.timing():
            assert via.read_log(box, "job") == size

    return trial


def fork(lab: Lab, count: int) -> Trial:
    box = lab.box()

    def trial(via: Interface) -> None:
        via.run(box, "true")
        with lab.timing():
            forks = via.fork(box, count)
        assert len(forks) == count
        lab.remove(forks)

    return trial


def pause(lab: Lab, megabytes: int) -> Trial:
    def trial(via: Interface) -> None:
        box = via.start()
        via.run(box, f"head -c {megabytes}M <(yes) >/dev/shm/ballast")
        with lab.timing():
            via.pause(box)
            via.resume(box)
            assert via.run(box, "tail -c 2 /dev/shm/ballast") == 2
        lab.remove([box])

    return trial


def image_import(lab: Lab, files: int) -> Trial:
    source = lab.tree(files)
    entries = [entry(str(path.relative_to(source)), path.read_bytes()) for path in source.rglob("*.h")]
    layers = [layer(*busybox()), layer(*entries)]

    def trial(via: Interface) -> None:
        layout = oci_layout(lab.path(), [*layers, layer(entry("new", os.urandom(8)))])  # No import is cached.
        with lab.timing():
            via.import_image(layout, "bench-import")

    return trial


def listing(lab: Lab, count: int) -> Trial:
    for _ in range(count):
        lab.cli.start()

    def trial(via: Interface) -> None:
        with lab.timing():
            assert via.count() == count

    return trial


@dataclass
class Feature:
    prepare: Callable[[Lab, int], Trial]
    usual_size: int
    label: str


FEATURES = {
    "start": Feature(start, 1, "Start {} sandboxes in turn"),
    "destroy": Feature(destroy, 1, "Destroy {}"),
    "command": Feature(command, 10, "Run {} shell commands in turn"),
    "output": Feature(output, 6, "Masked output of {} MB"),
    "file-in": Feature(file_in, 12, "A file of {} MB in"),
    "file-out": Feature(file_out, 12, "A file of {} MB out"),
    "tree-in": Feature(tree_in, 5000, "Start with a tree of {} small files"),
    "tree-out": Feature(tree_out, 5000, "A tree of {} small files out"),
    "bundle": Feature(bundle, 1000, "Hand in a bundle of {} files, the larger at its limits"),
    "download": Feature(download, 1000, "Download a bundle of {} files"),
    "log": Feature(log, 6, "Read a log of {} MB"),
    "fork": Feature(fork, 1, "Make {} forks"),
    "pause": Feature(pause, 30, "Pause and resume with {} MB written to memory"),
    "import": Feature(image_import, 500, "Import a container image of {} files"),
    "list": Feature(listing, 5, "List {} running sandboxes"),
}
