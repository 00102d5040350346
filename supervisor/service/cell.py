"""Runs code cells in a guest. A server for each language holds a Jupyter kernel, and each cell is a brief client.

    run LANGUAGE MILLISECONDS CODE...   prints the cell's streams, and then a record separator and its result as JSON
    store BYTES SIZE | load             moves the variables to the disk or back, and prints the names of those lost
    serve LANGUAGE
"""

from __future__ import annotations

import fcntl
import json
import os
import socket
import sys

TYPE_CHECKING = False  # Importing typing would slow every cell.
if TYPE_CHECKING:
    from typing import Any, Callable

FOLDER = os.path.expanduser("~/.sandglass-cells")
LONGEST_OUTPUT = 4 << 20
INTERRUPT_SECONDS = 10
EXIT_TOO_LARGE = 3
KERNELS = {
    "python": [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
    "r": ["R", "--slave", "-e", "options(jupyter.display_mimetypes = c('text/plain', 'image/png')); IRkernel::main()",
          "--args", "{connection_file}"],
}

# These print the name of each variable that is lost. PATH and LIMIT are filled in.
STORE = {
    "python": """
import dill, io
class Counter:
    size = 0
    def write(self, data): self.size += memoryview(data).nbytes
shell, kept, total = get_ipython(), {}, 0
for name, value in list(shell.user_ns.items()):
    if name.startswith("_") or name in shell.user_ns_hidden: continue
    try:
        if isinstance(value, io.IOBase) and not isinstance(value, (io.BytesIO, io.StringIO)): raise TypeError
        counter = Counter()
        dill.dump(value, counter, protocol=5, fmode=dill.CONTENTS_FMODE)
        kept[name], total = value, total + counter.size
    except Exception:
        print(name)
    if total > LIMIT: raise OverflowError("too large")
with open(PATH, "wb") as file: dill.dump(kept, file, protocol=5, fmode=dill.CONTENTS_FMODE)
""",
    "r": """local({
  all <- mget(ls(.GlobalEnv), .GlobalEnv)
  lost <- vapply(all, function(value) inherits(value, "connection") || typeof(value) == "externalptr", TRUE)
  if (any(lost)) cat(names(all)[lost], sep = "\\n")
  if (object.size(all[!lost]) > LIMIT) stop("too large")
  saveRDS(list(values = all[!lost], packages = rev(.packages())), PATH, compress = FALSE)
})""",
}
LOAD = {
    "python": """
import dill
with open(PATH, "rb") as file: get_ipython().user_ns.update(dill.load(file))
""",
    "r": """local({
  saved <- readRDS(PATH)
  for (package in saved$packages) suppressMessages(library(package, character.only = TRUE))
  invisible(list2env(saved$values, .GlobalEnv))
})""",
}


class Kernel:
    def __init__(self, language: str) -> None:
        from jupyter_client import KernelManager
        os.makedirs(f"{FOLDER}/kernels/{language}", exist_ok=True)
        with open(f"{FOLDER}/kernels/{language}/kernel.json", "w") as file:
            json.dump({"argv": KERNELS[language], "display_name": language, "language": language}, file)
        os.environ["JUPYTER_PATH"] = FOLDER
        self.manager = KernelManager(kernel_name=language)
        self.manager.start_kernel()
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=150)

    def run(self, code: str, seconds: float, tell: Callable[[str, str], None], is_wanted: Callable[[], bool]) -> Any:
        import queue
        import time
        result: dict[str, Any] = {"values": [], "plots": []}
        request = self.client.execute(code, allow_stdin=False, stop_on_error=False)
        deadline, room = time.monotonic() + seconds, LONGEST_OUTPUT
        while True:
            late = time.monotonic() - deadline
            if (late > 0 or not is_wanted()) and not result.get("timed_out"):
                self.manager.interrupt_kernel()
                result["timed_out"], deadline, late = True, time.monotonic(), 0
            if late > INTERRUPT_SECONDS or not self.manager.is_alive():
                self.manager.shutdown_kernel(now=True)
                cause = "ignored the interrupt" if late > INTERRUPT_SECONDS else "died, perhaps for lack of memory"
                return {**result, "restarted": True, "error": {"name": "InterpreterLost", "message": f"it {cause}"}}
            try:
                message = self.client.get_iopub_msg(timeout=0.1)
            except queue.Empty:
                continue
            if message["parent_header"].get("msg_id") != request:
                continue
            if message["content"].get("execution_state") == "idle":
                self.client.get_shell_msg(timeout=INTERRUPT_SECONDS)
                return result
            room = take(message["msg_type"], message["content"], result, room, tell)


def save_plot(encoded: str) -> str:
    import base64
    import itertools
    folder = os.environ["WORKSPACE"] + "/plots"
    os.makedirs(folder, exist_ok=True)
    path = next(path for number in itertools.count(1) if not os.path.lexists(path := f"{folder}/plot-{number}.png"))
    with open(path, "xb") as file:
        file.write(base64.b64decode(encoded))
    return path


def take(kind: str, content: Any, result: dict[str, Any], room: int, tell: Callable[[str, str], None]) -> int:
    """Gives the room that is left for output."""
    import re
    data = content.get("data", {})
    text = content["text"] if kind == "stream" else data.get("text/plain", "")
    if kind == "error":
        traceback = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(content["traceback"]))
        result["error"] = {"name": content["ename"], "message": content["evalue"][:1 << 16],
                           "traceback": traceback[-(1 << 16):]}
    elif "image/png" in data:
        result["plots"].append(save_plot(data["image/png"]))
    elif len(text) > room:
        # Whole lines only, so that the cut cannot leave half of a secret.
        result["truncated"] = True
        head = text[:text.rfind("\n", 0, room) + 1]
        take(kind, {**content, "text": head, "data": {"text/plain": head}}, result, room, tell)
        return 0
    elif kind == "stream":
        tell(content["name"], text)
    elif text:
        result["values"].append(text)
    return max(room - len(text), 0)


def answer(connection: socket.socket, language: str, kernel: Kernel | None) -> Kernel | None:
    """Gives the kernel, if it is still there."""
    import contextlib
    import select

    def tell(kind: str, value: Any) -> None:
        with contextlib.suppress(OSError):
            connection.sendall(json.dumps([kind, value]).encode() + b"\n")

    line = connection.makefile().readline()
    if not line.endswith("\n"):
        return kernel
    code, seconds = json.loads(line)
    try:
        kernel = kernel or Kernel(language)
    except Exception as error:
        tell("failure", f"the image has no working Jupyter kernel for {language} ({error}); use --image data")
        return None
    result = kernel.run(code, seconds, tell, lambda: not select.select([connection], [], [], 0)[0])
    tell("result", result)
    return None if result.get("restarted") else kernel


def serve(language: str) -> None:
    listener, kernel = socket.socket(fileno=os.dup(0)), None
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while True:
        with listener.accept()[0] as connection:
            kernel = answer(connection, language, kernel)


def connect(language: str) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    return None if connection.connect_ex(f"{FOLDER}/{language}.sock") else connection


def connect_or_start(language: str) -> socket.socket:
    os.makedirs(FOLDER, 0o700, exist_ok=True)
    with open(f"{FOLDER}/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        while not (connection := connect(language)):
            import subprocess
            path = f"{FOLDER}/{language}.sock"
            if os.path.exists(path):
                os.unlink(path)
            with socket.socket(socket.AF_UNIX) as listener, open(f"{FOLDER}/{language}.log", "w") as log:
                listener.bind(path)
                listener.listen(128)
                subprocess.Popen([sys.executable, "-I", "-c", os.environ["SANDGLASS_CELL"], "serve", language],
                                 stdin=listener.fileno(), stdout=log, stderr=log, start_new_session=True)
        return connection


def run(connection: socket.socket, code: str, seconds: float) -> Any:
    connection.sendall(json.dumps([code, seconds]).encode() + b"\n")
    for line in connection.makefile():
        kind, value = json.loads(line)
        if kind == "result":
            return value
        if kind == "failure":
            sys.exit(value)
        stream = sys.stderr if kind == "stderr" else sys.stdout
        stream.buffer.write(value.encode(errors="replace"))
        stream.flush()
    sys.exit(f"the interpreter's server stopped; see its log in {FOLDER}")


def move(connection: socket.socket, language: str, program: str, limit: str) -> str | None:
    """Gives what went wrong."""
    code = program.replace("PATH", json.dumps(f"{FOLDER}/{language}.variables")).replace("LIMIT", limit)
    result = run(connection, f"exec({code!r}, {{}})" if language == "python" else code, 1700)
    return str(result["error"]["message"]) if "error" in result else None


def store(limit: str, size: str) -> None:
    for language in KERNELS:
        connection = connect(language)
        problem = connection and move(connection, language, STORE[language], limit)
        if problem:
            too_large = "too large" in problem
            print(f"the {language} variables", f"take more than {size}" if too_large else f"cannot be saved: {problem}",
                  end="; resize with --clean to leave them behind", file=sys.stderr)
            sys.exit(EXIT_TOO_LARGE if too_large else 1)


def load() -> None:
    for language in KERNELS:
        path = f"{FOLDER}/{language}.variables"
        if not os.path.exists(path):
            continue
        if problem := move(connect_or_start(language), language, LOAD[language], ""):
            print(f"all {language} variables ({problem.splitlines()[0]}; they are in {path})")
        else:
            os.unlink(path)


def main(action: str, *words: str) -> None:
    if action == "run":
        code = b"".join(map(os.fsencode, words[2:])).decode(errors="replace")
        result = run(connect_or_start(words[0]), code, int(words[1]) / 1000)
        sys.stdout.buffer.write(b"\x1e" + json.dumps(result, ensure_ascii=False).encode(errors="replace") + b"\n")
    else:
        actions: dict[str, Callable[..., None]] = {"store": store, "load": load, "serve": serve}
        actions[action](*words)


if __name__ == "__main__":
    main(*sys.argv[1:])
