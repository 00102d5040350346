"""Code cells, on real Jupyter kernels."""

import pytest

from support.team import kill_supervisor


def cell(box, text, *options, **keywords):
    return box.sandglass("code", box.id, "-c", text, *options, **keywords)


@pytest.fixture
def notebook(sandglass):
    sandglass("image", "build", "data", timeout=3600)
    return sandglass.create("--image", "data", "--secret", "S", "--network", "none")


def test_an_image_without_jupyter_is_named_as_the_cause(box):
    assert "use --image data" in cell(box, "1", code=125).err


@pytest.mark.full
def test_python_keeps_its_variables_through_errors_timeouts_pauses_and_a_resize(notebook, tmp_path):
    sandglass = notebook.sandglass
    outcome = cell(notebook, "import os, sys\nx = 20\nprint('é', os.environ['S'])\nprint('e', file=sys.stderr)\nx + 1")
    assert (outcome.text, outcome.err) == ("é ***\n21\n", "e\n")
    assert cell(notebook, "os.environ['S']").text == "'***'\n"
    assert cell(notebook, "1 / 0", "--json", code=1).json["error"]["name"] == "ZeroDivisionError"
    assert "variables are kept" in cell(notebook, "x += 1\nwhile True: pass", "--timeout", "2s", code=124).err
    cell(notebook, "import matplotlib.pyplot as p\np.plot([1, 2]);", "--timeout", "5m", "--out", tmp_path / "plots")
    assert (tmp_path / "plots/plot-1.png").read_bytes().startswith(b"\x89PNG")

    sandglass("pause", notebook.id)
    kill_supervisor(sandglass)
    assert cell(notebook, "x").text == "21\n"

    cell(notebook, "def double(): return 2 * x\nnumbers = (n for n in [1])\nlog = open('log', 'w')\nlog.write('kept')\n"
                   "log.flush()\nballast = bytes(2 << 20)")
    sandglass.configure(snapshots={"variables": "1MB"})
    assert "--clean" in sandglass("resize", notebook.id, "standard", code=125).err
    sandglass.configure()
    assert sandglass("resize", notebook.id, "standard", "--json").json["lost_variables"] == ["numbers", "log"]
    assert cell(notebook, "x += 1\ndouble(), len(ballast), open('log').read()").text == "(44, 2097152, 'kept')\n"

    assert "has gone" in cell(notebook, "os._exit(1)", code=1).err
    assert cell(notebook, "'x' in dir()").text == "False\n"


@pytest.mark.full
def test_r_keeps_its_variables_and_plots(notebook):
    assert cell(notebook, "x <- 1:4; cat('é\\n'); sum(x)", "-l", "R").text == "é\n[1] 10\n"
    assert "no good" in cell(notebook, "stop('no good')", "-l", "r", code=1).err
    cell(notebook, "Sys.sleep(100)", "-l", "r", "--timeout", "2s", code=124)
    plot, = cell(notebook, "plot(x)", "-l", "r", "--json", "--timeout", "5m").json["plots"]
    assert notebook.fs("read", plot).out.startswith(b"\x89PNG")
    cell(notebook, "connection <- file('log', 'w')", "-l", "r")
    assert notebook.sandglass("resize", notebook.id, "standard", "--json").json["lost_variables"] == ["connection"]
    assert cell(notebook, "sum(x)", "-l", "r").text == "[1] 10\n"
