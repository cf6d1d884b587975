"""The `infogap` command."""

import errno
import inspect
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

import infogap
from infogap.cli import main

from ..analysis.tables import SAG

TABLE = "wind,flow,power\n" + "".join(f"{2 * i},{i * 7 % 11},{3 * i + i % 2}\n" for i in range(12))
QUICK = "--tolerance wind=0.1 --max-error 99"


@pytest.fixture(autouse=True)
def _table(folder):
    (folder / "data.csv").write_text(TABLE)


def test_help_has_an_example_and_loads_no_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "infogap", "analyze", "--help"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert b"infogap analyze data.csv --target power" in done.stdout
    assert b"infogap.cli" in done.stderr
    assert b"sklearn" not in done.stderr


def test_each_option_is_explained_in_python_and_in_the_command(run):
    keywords, shown = inspect.signature(infogap.analyze).parameters, run("analyze --help")[1]
    assert (list(keywords)[:2], keywords["missing"].default) == (["data", "target"], "raise")
    for name in keywords:
        assert f"\n{name}\n    " in infogap.analyze.__doc__
        assert f"--{name.replace('_', '-')}" in shown or name in (
            "data",
            "n_jobs",
            "progress",
        )
    assert "In place of --max-error, the least" in " ".join(shown.split())


def test_version_and_exports(run):
    assert run("--version") == (0, f"infogap-knn {infogap.__version__}\n", "")
    assert all(getattr(infogap, name) and name in dir(infogap) for name in infogap.__all__)


def test_paper_prints_its_text(run, monkeypatch):
    monkeypatch.setattr("infogap.cli.paper.run", lambda out: f"figures in {out}")
    assert run("paper --out here") == (0, "figures in here\n", "")


@pytest.mark.parametrize("tolerance", ["wind=0,5 flow=5%", "wind=0.5,flow=5%"])
def test_json_is_all_that_is_printed(run, folder, tolerance):
    options = f"-k 2 --tolerance {tolerance} --max-error 40 --json --rows out.csv"
    status, out, _ = run(f"analyze data.csv --target Power {options}")
    record = json.loads(out, parse_constant=pytest.fail)
    expected = infogap.analyze(
        "data.csv", "power", k=2, tolerance={"wind": 0.5, "flow": "5%"}, max_error=40
    )
    assert (status, record) == (0, expected.to_dict())
    assert (record["rows"], record["features"], record["k"]) == (12, ["wind", "flow"], 2)
    assert (folder / "out.csv").read_text(encoding="utf-8").startswith("row,alpha,power,")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("analyze data.csv", "required: --target"),
        ("analyze data.csv --target x", "Its columns are 'wind', 'flow', 'power'"),
        ("analyze absent.csv --target x", "absent.csv: No such file"),
        ("analyze empty.csv --target x", "empty.csv is empty"),
        ("analyze binary.csv --target x", "binary.csv holds binary data"),
        ("analyze data.csv --target power --encoding runic", "--encoding runic"),
        ("analyze data.csv --target power --tolerance wind=1 wind=2", "two sizes for wind"),
        ("analyze data.csv --target power --tolerance wind", "a number, or text such as"),
        ("analyze data.csv --target power --jobs 0", "jobs"),
        ("analyze data.csv --target x --report old.html", "no column 'x'"),
        ("analyze data.csv --target power --report data.csv", "would overwrite the data"),
        ("analyze data.csv --target power --report link.html", "would overwrite the data"),
        ("analyze data.csv --target power --test old.html --report old.html", "would overwrite"),
        ("analyze data.csv --target power --report empty.csv", "must end in .html"),
        ("analyze data.csv --target power --report absent/out.html", "there is no folder"),
        ("analyze data.csv --target power --rows data.csv", "would overwrite the data"),
        ("analyze data.csv --target power --rows a.csv --witness ./a.csv", "the same file"),
        ("analyze data.csv --target power --check", "--check needs --tolerance"),
        ("analyze data.csv --target power --quality 1 --max-error 1", "--quality or --max-error"),
        ("predict data.csv --target power --new empty.csv --out empty.csv", "would overwrite"),
        ("predict data.csv --target power --new data.csv --coverage 0.9", "at least 9 test rows"),
        ("predict data.csv --target power --new data.csv --bounds nominal", "guaranteed bounds"),
        ("predict data.csv --target power --new data.csv --coverage 90", "below 1"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(run, folder, line, message):
    for name, content in {
        "empty.csv": b"",
        "binary.csv": bytes(range(256)),
        "old.html": b"1",
    }.items():
        (folder / name).write_bytes(content)
    (folder / "link.html").hardlink_to("data.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, error = run(line)
    assert (status > 0, out, error.count("\n")) == (True, "", 1)
    assert message in error
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(("limit", "status"), [(1.4, 0), (1.3, 4), (1.2, 3)])
def test_check_gates_a_build(run, folder, limit, status):
    pd.DataFrame(SAG).to_csv("sag.csv", index=False)
    line = f"analyze sag.csv --target sag -k 2 --tolerance sag=0.1 --max-error {limit} --check"
    assert run(line)[0] == status


def test_the_answer_outlives_a_file_that_cannot_be_written(run, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "replace", refuse)
    status, out, error = run(f"analyze data.csv --target power {QUICK} --rows out.csv")
    assert (status, error) == (1, "infogap: out.csv cannot be written: Permission denied\n")
    assert out.startswith("The requirement holds")


def test_one_sound_new_row_gets_its_answer(run, folder):
    (folder / "new.csv").write_text("flow,wind\n3,\n,1\n3,4\n")
    status, out, _ = run("predict data.csv --target power --new new.csv -k 2 --missing drop")
    assert (status, pd.read_csv(io.StringIO(out)).lower.isna().tolist()) == (0, [True, True, False])


def test_testing_on_the_training_file_is_named(run):
    line = "analyze data.csv --target power -k 2 --tolerance 0.1 --check"
    assert "flatters" in run(f"{line} --test data.csv")[1]
    assert "flatters" not in run(line)[1]


def test_predict_keeps_every_new_row(run, folder):
    (folder / "new.csv").write_text("Flow;note;wind\n3,3;=A1;4,2\n;gap;1\n")
    status, out, _ = run("predict data.csv --target power --new new.csv -k 2 --missing drop")
    data, new = pd.read_csv("data.csv"), pd.read_csv(io.StringIO(out))
    model = KNeighborsRegressor(2).fit(data[["wind", "flow"]].to_numpy() / [22, 10], data.power)
    assert (status, new.note.tolist()) == (0, ["'=A1", "gap"])
    assert (
        new.lower[0] <= model.predict([[4.2 / 22, 0.33]])[0] <= new.upper[0] < new.lower[0] + 1e-9
    )
    assert np.isnan(new.lower[1])


@pytest.mark.parametrize("row", ["a,,", "a,ERR,ERR", ",,"])
@pytest.mark.parametrize("place", [0, 2])
def test_a_new_row_without_numbers_is_not_skipped(run, folder, row, place):
    rows = ["b,1,2", "c,3,4"]
    rows.insert(place, row)
    (folder / "new.csv").write_text("\n".join(["name,wind,flow", *rows]))
    line = "predict data.csv --target power --new new.csv -k 2"
    assert f"new.csv, row {place + 2}" in run(line)[2]
    answers = pd.read_csv(io.StringIO(run(f"{line} --missing drop")[1])).lower
    assert answers.isna().tolist() == [index == place for index in range(3)]


def test_check_does_only_the_work_of_the_verdict(run, monkeypatch):
    monkeypatch.setattr(infogap.Analysis, "__str__", pytest.fail)
    status, out, _ = run(f"analyze data.csv --target power {QUICK} --check")
    assert (status, out.startswith("The requirement holds"), "α̂" in out) == (0, True, False)


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL])
def test_a_closed_pipe_ends_quietly(run, monkeypatch, number):
    class Closed(io.StringIO):
        def write(self, _):
            raise OSError(number, "the reader has left")

    monkeypatch.setattr(sys, "stdout", Closed())
    assert run(f"analyze data.csv --target power {QUICK} --check") == (141, "", "")
    assert run(f"analyze data.csv --target power {QUICK} --rows kept.csv") == (141, "", "")
    assert Path("kept.csv").stat().st_size


def test_a_huge_tolerance_gets_an_answer_without_warnings(run):
    status, out, _ = run("analyze data.csv --target power --tolerance 1e299 --max-error 9 --check")
    assert (status, out.startswith("The requirement fails")) == (3, True)


def test_bands_cover_under_the_worst_errors(run):
    random = np.random.default_rng(0)

    def table(rows):
        x = random.random(rows)
        truth = 10 * x + random.normal(0, 0.3, rows)
        # Each reading is off by its whole tolerance, in the direction that adds to its error.
        return pd.DataFrame({"x": x - 0.02 * np.sign(truth - 10 * x), "y": truth})

    table(400).to_csv("line.csv", index=False)
    table(500).to_csv("new.csv", index=False)
    options = "--tolerance x=0.02 --uncertain new -k 10 --bounds certified --coverage 80%"
    _, out, remarks = run(f"predict line.csv --target y --new new.csv {options}")
    new = pd.read_csv(io.StringIO(out))
    assert new.y.between(new.lower, new.upper).mean() >= 0.8
    assert (new.upper - new.lower).mean() < 5
    assert "the 300 rows of line.csv" in " ".join(remarks.split())


def test_a_new_row_may_lack_a_number(run):
    x = np.arange(0.5, 40)
    pd.DataFrame({"x": x, "z": x % 2, "y": 3 * x}).to_csv("line.csv", index=False)
    Path("new.csv").write_text("x,z\n,0.5\n10.5,0.5\n")
    _, out, _ = run("predict line.csv --target y --new new.csv -k 1 --missing range")
    (unknown, known) = pd.read_csv(io.StringIO(out)).itertuples()
    assert unknown.lower <= 1.5 < 115.5 <= unknown.upper
    assert known.lower <= 31.5 <= known.upper < 32


def test_a_report_asks_for_matplotlib_before_reading_anything(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    assert 'pip install ".[plot]"' in run("analyze absent.csv --target x --report out.html")[2]
    assert run(f"analyze data.csv --target power {QUICK}")[0] == 0


def test_ctrl_c_ends_cleanly(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(infogap.Study, "loss", interrupt)
    assert run("analyze data.csv --target power") == (130, "", "infogap: interrupted\n")


def test_output_that_cannot_encode_alpha_spells_it_out(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    assert (
        main(
            ["analyze", "data.csv", "--target", "power", "--max-error", "9", "--bounds", "nominal"]
        )
        == 0
    )
    printed = sys.stdout.buffer.getvalue()
    assert b"Robustness alpha = " in printed
    assert b"+/-" in printed
