"""`peace check` on a whole class: LMS exports, archives, and each student's verdict."""

import csv
import html
import json
import random
import shutil
import subprocess
import zipfile
from io import BytesIO
from pathlib import Path

import pytest

from peace_tui.checker import copy_detection
from peace_tui.checker.submissions import archives, collect_files, collection
from peace_tui.checker.submissions.html_text import MAX_HTML_LENGTH
from peace_tui.checker.validation.deals import compute_deal_fingerprint
from peace_tui.engine import Deal, Rules
from peace_tui.files import source
from tests.support import games
from tests.support.checker import run_checker

# The checker recognizes the deals of small seeds as copies of `peace text` output.
FIRST_UNRECOGNIZED_SEED = 2**40


def make_transcript(seed_offset):
    return games.format_transcript(Deal.shuffled(Rules(), FIRST_UNRECOGNIZED_SEED + seed_offset))


def make_wrong_transcript():
    """Return a transcript that gives the player's first won trick to the dealer."""
    return make_transcript(8).replace("Player's card", "Dealer's card", 1)


def make_html_page(text):
    lines = html.escape(text).replace("\n", "<br />")
    return f"<html><head><title>War: Ana</title></head><h1>War: Ana</h1><p>{lines}</p></html>"


def make_zip(files, compression=zipfile.ZIP_DEFLATED):
    data = BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def write_class(files, as_zip=True):
    """Write `files` as an archive or a directory, and return its path."""
    if as_zip:
        Path("class.zip").write_bytes(make_zip(files))
        return "class.zip"
    for name, content in files.items():
        path = Path("class", name)
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return "class"


RIGHT_TRANSCRIPT = make_transcript(0)
WRONG_TRANSCRIPT = make_wrong_transcript()
SOURCE_CODE = "import random\n\ndef deal():\n    return ['2H', 'AS']\n\nclass Deck:\n    pass\n"
# With --mode, a wrong file need not also be ruled out as War, which is slow.
GRADING_OPTIONS = ["--by-student", "--format", "homework", "--mode", "peace"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade_class(run_cli, files, *options, as_zip=True):
    """Return the JSON row of each student in a class that consists of `files`."""
    path = write_class(files, as_zip)
    return json.loads(run_cli("check", path, "--json", *GRADING_OPTIONS, *options)[1])


def get_verdicts(run_cli, files, as_zip=True):
    return {row["student"]: row["verdict"] for row in grade_class(run_cli, files, as_zip=as_zip)}


def get_layout_description(run_cli, files):
    return run_cli("check", write_class(files), *GRADING_OPTIONS)[1].splitlines()[0]


@pytest.mark.parametrize("as_zip", [True, False])
@pytest.mark.parametrize("wrapper_directory", ["", "lab 4/"])
def test_each_directory_is_student_graded_by_worst_file(run_cli, wrapper_directory, as_zip):
    files = {
        "ana/out.txt": RIGHT_TRANSCRIPT,
        "ana/src/peace.py": SOURCE_CODE,
        "ana/README.md": "Run it with Python.",
        "ben/one.txt": RIGHT_TRANSCRIPT,
        "ben/two.txt": WRONG_TRANSCRIPT,
        "cy/Peace.java": "public class Peace {}",
        "cy/code.txt": SOURCE_CODE,
        "dee/out.txt": "",
        "eve/": "",
        "fay/work.zip": make_zip({"out.txt": RIGHT_TRANSCRIPT}),
        "gus/out.txt": RIGHT_TRANSCRIPT,
        "gus/more.txt": "It works.",
        ".DS_Store": "ignored",
    }
    files = {wrapper_directory + name: content for name, content in files.items()}
    files["__MACOSX/ana/._out.txt"] = "ignored"
    assert get_verdicts(run_cli, files, as_zip) == {
        **dict.fromkeys(["ana", "fay", "gus"], "right"),
        **dict.fromkeys(["cy", "dee", "eve"], "missing"),
        "ben": "wrong",
    }


BLACKBOARD_RECEIPT = "Name: Ana (ana)\nAssignment: Lab 4\n\nSubmission Field:\n{}\n\nComments:\n"
GRADESCOPE_METADATA = """---
submission_1001:
  :submitters:
  - :name: Ana López
    :sid: '1'
  :created_at: !ruby/object:ActiveSupport::TimeWithZone
    utc: 2026-10-05 14:02:11 Z
  :results:
    tests:
    - :name: a test
submission_1002:
  :submitters:
  - :name: 'O''Neil: Ben'
  - :sid: '3'
    :name: Cy
"""
GRADESCOPE_PDF_METADATA = r"""---
111.pdf:
  :submitters:
  - :name: "Ana L\xF3pez"
112.pdf:
  :submitters:
  - :name: No
113.pdf:
  :submitters:
  - :name: No
114.pdf:
  :score: 0.0
"""


def make_blackboard_layout(attempt_word):
    timestamp = f"{attempt_word}_2026-10-05-14-02"
    files = {
        f"Lab_4_ana_{timestamp}-05_out.txt": WRONG_TRANSCRIPT,
        f"Lab_4_ana_{timestamp}-11.txt": BLACKBOARD_RECEIPT.format("There is no text."),
        f"Lab_4_ana_{timestamp}-11_out.txt": RIGHT_TRANSCRIPT,
        f"Lab_4_ana_{timestamp}-11_peace.py": SOURCE_CODE,
        f"Lab_4_ben_c_{timestamp}-12.txt": BLACKBOARD_RECEIPT.format(WRONG_TRANSCRIPT),
        f"Lab_4_cy_{timestamp}-13.txt": BLACKBOARD_RECEIPT.format("There is no text."),
    }
    return files, {"ana": "right", "ben_c": "wrong", "cy": "missing"}


def make_brightspace_layout(separator):
    files = {
        f"101-77 - Ana Lee - Sep 24, 2024 926 PM{separator}out.txt": WRONG_TRANSCRIPT,
        f"101-77 - Ana Lee - Oct 1, 2024 800 AM{separator}out.txt": RIGHT_TRANSCRIPT,
        f"101-77 - Ana Lee - Oct 1, 2024 800 AM{separator}peace.py": SOURCE_CODE,
        f"102-77 - Mary-Ann Wu - Sep 24, 2024 926 PM{separator}a - b.txt": WRONG_TRANSCRIPT,
        f"103-77 - Ana Lee - Sep 24, 2024 926 PM{separator}README.txt": "Sorry.",
        "index.html": make_html_page("Comments"),
    }
    return files, {"Ana Lee (101)": "right", "Ana Lee (103)": "missing", "Mary-Ann Wu": "wrong"}


# Each value has the files and the expected verdicts. Each key, up to its comma, must be reported.
LAYOUTS = {
    "Canvas": (
        {
            "leeana_101_9001_out.txt": RIGHT_TRANSCRIPT,
            "leeana_101_9002_Peace.java": SOURCE_CODE,
            "coleben_LATE_102_9003_my_run_10_500_1.txt": WRONG_TRANSCRIPT,
            "leeana_103_9004_README.txt": "Sorry.",
            "wei_li_104_text.html": make_html_page(RIGHT_TRANSCRIPT),
            "wu_LATE_105_link.html": "<html><a href='elsewhere'>Click here</a></html>",
        },
        {
            "coleben": "wrong",
            "leeana (101)": "right",
            "leeana (103)": "missing",
            "wei_li": "right",
            "wu": "unread",
        },
    ),
    "Canvas, anonymous": (
        {
            "anon_x7Kq2_9001_out.txt": RIGHT_TRANSCRIPT,
            "anon_x7Kq2_9002_peace.py": SOURCE_CODE,
            "LATE_anon_12345_9003_out.txt": WRONG_TRANSCRIPT,
            "anon_Zz9aB_text.html": make_html_page(RIGHT_TRANSCRIPT),
            "101_9004_out.txt": RIGHT_TRANSCRIPT,
            "LATE_102_9005_out.txt": WRONG_TRANSCRIPT,
        },
        {
            "anon_x7Kq2": "right",
            "anon_12345": "wrong",
            "anon_Zz9aB": "right",
            "101": "right",
            "102": "wrong",
        },
    ),
    "Canvas, in sections": (
        {
            "am/ana_1_901_a.txt": RIGHT_TRANSCRIPT,
            "am/ben_2_902_a.txt": WRONG_TRANSCRIPT,
            "pm/cy_3_903_a.txt": RIGHT_TRANSCRIPT,
        },
        {"ana": "right", "ben": "wrong", "cy": "right"},
    ),
    "Moodle": (
        {
            "Zoë de la Cruz_77_assignsubmission_file/out.txt": RIGHT_TRANSCRIPT,
            "Li Wei_78_assignsubmission_file_out.txt": WRONG_TRANSCRIPT,
            "Ana_79_assignsubmission_onlinetext/onlinetext.html": make_html_page(RIGHT_TRANSCRIPT),
            "Ana_79_assignsubmission_file/peace.py": SOURCE_CODE,
            "Default group_assignsubmission_file/peace.py": SOURCE_CODE,
            "Default group_assignsubmission_file_out.txt": RIGHT_TRANSCRIPT,
        },
        {"Li Wei": "wrong", "Zoë de la Cruz": "right", "Ana": "right", "Default group": "right"},
    ),
    "Blackboard": make_blackboard_layout("attempt"),
    "Blackboard, in Dutch": make_blackboard_layout("poging"),
    "Blackboard, in Chinese": make_blackboard_layout("尝试"),
    "Brightspace": make_brightspace_layout("/"),
    "Brightspace, flat": make_brightspace_layout(" - "),
    "Gradescope": (
        {
            "submission_metadata.yml": GRADESCOPE_METADATA,
            "submission_1001/out.txt": RIGHT_TRANSCRIPT,
            "submission_1002/out.txt": WRONG_TRANSCRIPT,
            "submission_1003/metadata.yml": "score: 1\n",
        },
        {"Ana López": "right", "O'Neil: Ben & Cy": "wrong", "submission_1003": "missing"},
    ),
    "Gradescope, PDFs": (
        {
            "submission_metadata.yml": GRADESCOPE_PDF_METADATA,
            **dict.fromkeys(["111.pdf", "112.pdf", "113.pdf", "114.pdf"], "%PDF-1.7"),
        },
        dict.fromkeys(["Ana López", "No (112)", "No (113)", "114"], "unread"),
    ),
    "directory or file, with dates": (
        {"ana/out_2026_10_05.txt": RIGHT_TRANSCRIPT, "ben/out_2026_10_05.txt": WRONG_TRANSCRIPT},
        {"ana": "right", "ben": "wrong"},
    ),
    "directory or file, named like Canvas's": (
        {"ana/run_101_202_a.txt": RIGHT_TRANSCRIPT, "ben/run_101_202_a.txt": WRONG_TRANSCRIPT},
        {"ana": "right", "ben": "wrong"},
    ),
    "directory or file, flat": (
        {"out_2026_10_05_a.txt": RIGHT_TRANSCRIPT, "out_20261005_140211_b.txt": WRONG_TRANSCRIPT},
        {"out_2026_10_05_a": "right", "out_20261005_140211_b": "wrong"},
    ),
}


@pytest.mark.parametrize(("wrapper_directory", "as_zip"), [("", False), ("lab_7_export/", True)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_is_detected_and_reported(run_cli, layout, wrapper_directory, as_zip):
    files, expected_verdicts = LAYOUTS[layout]
    files = {wrapper_directory + name: content for name, content in files.items()}
    assert get_verdicts(run_cli, files, as_zip) == expected_verdicts
    assert layout.partition(",")[0] in get_layout_description(run_cli, files)


@pytest.mark.parametrize(
    ("earlier_time", "later_time"),
    [
        ("Sep 24, 2024 1230 PM", "Sep 24, 2024 126 PM"),
        ("Sep 24, 2024 1259 AM", "Sep 24, 2024 100 AM"),
        ("Dec 31, 2024 1159 PM", "Jan 1, 2025 1200 AM"),
        ("9 September 2025 3:10 PM", "13 September 2025 310\u202fPM"),
        ("13 Sep 2025 0959", "13 Sep 2025 2126"),
    ],
)
def test_brightspace_grades_only_last_attempt(run_cli, earlier_time, later_time):
    files = {
        f"101-77 - Ana - {earlier_time}/out.txt": WRONG_TRANSCRIPT,
        f"101-77 - Ana - {later_time}/out.txt": RIGHT_TRANSCRIPT,
    }
    assert get_verdicts(run_cli, files) == {"Ana": "right"}


def test_brightspace_grades_every_attempt_if_date_is_not_recognized(run_cli):
    files = {
        "101-77 - Ana - 24 september 2024 2126/out.txt": WRONG_TRANSCRIPT,
        "101-77 - Ana - 1 oktober 2024 0800/out.txt": RIGHT_TRANSCRIPT,
    }
    assert get_verdicts(run_cli, files) == {"Ana": "wrong"}
    assert "every attempt counts" in get_layout_description(run_cli, files)


def test_names_that_differ_only_before_timestamp_are_different_students(run_cli):
    files = {
        "lab_4_ana_2026-10-05-14-02-11_out.txt": RIGHT_TRANSCRIPT,
        "lab_4_ben_2026-10-05-14-02-12_out.txt": WRONG_TRANSCRIPT,
    }
    assert get_verdicts(run_cli, files) == {"ana": "right", "ben": "wrong"}


@pytest.mark.parametrize(
    "metadata",
    ["", "a: [", "- a", "submission_1: a", "submission_1: {':submitters': [{':name': [a]}]}", "\0"],
)
def test_invalid_gradescope_metadata_falls_back_to_directory_names(run_cli, metadata):
    files = {"submission_metadata.yml": metadata, "submission_1/out.txt": RIGHT_TRANSCRIPT}
    assert get_verdicts(run_cli, files) == {"submission_1": "right"}


@pytest.mark.parametrize(
    ("markup", "expected_lines"),
    [
        ("a<div>b</div><p>c<br>d</p>", ["a", "b", "c", "d"]),
        ("<table><tr><td>a</td><td>b</td></tr><tr><th>c</th></tr></table>", ["a b", "c"]),
        ("<pre>2 &lt; 3\nA&spades; > 4</pre>", ["2 < 3", "A♠ > 4"]),
        ("<style>p {}</style><!-- <p>a</p> --><p title='>'>b</p>", ["b"]),
        ("<title>a</title><h1>b</h1><p><b>c</b>d</p>", ["cd"]),
    ],
)
def test_html_file_is_read_as_its_text(markup, expected_lines):
    Path("out.html").write_text(markup)
    (submitted_file,) = collect_files(["out.html"])
    assert [line for _, line in submitted_file.read().iter_lines()] == expected_lines


@pytest.mark.parametrize(
    ("markup", "expected_error"),
    [
        (f"<p>&#{'1' * 5000};</p>", "invalid HTML"),
        ("<" * (MAX_HTML_LENGTH + 1), "exceeds the limit"),
    ],
    ids=["invalid", "too long"],
)
def test_unparsable_html_affects_only_its_student(run_cli, markup, expected_error):
    files = {"ana.html": markup, "ben.txt": RIGHT_TRANSCRIPT}
    ana_row, ben_row = grade_class(run_cli, files)
    assert expected_error in ana_row["error"]
    assert ben_row["verdict"] == "right"


def test_file_without_game_determines_verdict_only_if_student_has_no_game(run_cli):
    settings = "home = /usr/bin\ninclude-system-site-packages = false\nversion = 3.11.7\n"
    unreadable_game = RIGHT_TRANSCRIPT.replace("played:", "\n").replace("wins", "zzz")
    files = {
        "ana/out.txt": RIGHT_TRANSCRIPT,
        "ana/env/pyvenv.cfg": settings,
        "ana/manifest.mf": "Manifest-Version: 1.0\n",
        "ana/report.pdf": "%PDF-1.7",
        "ana/notes.txt": "It works.",
        "ben/notes.txt": "It works.",
        "ben/peace.py": SOURCE_CODE,
        "cy/pyvenv.cfg": settings,
        "dee/one.txt": RIGHT_TRANSCRIPT,
        "dee/two.txt": unreadable_game,
    }
    expected_verdicts = {"ana": "right", "ben": "unread", "cy": "missing", "dee": "unread"}
    assert get_verdicts(run_cli, files) == expected_verdicts


def test_class_with_only_source_code_prints_advice_once(run_cli):
    path = write_class({"ana/peace.py": SOURCE_CODE, "ben/peace.py": SOURCE_CODE})
    _, stdout, stderr = run_cli("check", path, *GRADING_OPTIONS)
    assert stdout.count("missing; this is source code") == 2
    assert (stdout + stderr).count("plain text file") == 1
    assert "Run the programs" in stderr


def test_copied_peace_text_output_is_unread_unless_its_deal_was_assigned(run_cli):
    files = {
        "ana.txt": games.format_transcript(games.PEACE_7),
        "ben.txt": RIGHT_TRANSCRIPT,
        "cy.txt": games.format_transcript(games.WAR_7),
    }
    rows = json.loads(run_cli("check", write_class(files), "--json", "--format", "homework")[1])
    assert [row["verdict"] for row in rows] == ["unread", "right", "unread"]
    assert "'peace text' prints" in rows[0]["error"]
    assert grade_class(run_cli, files, "--seed", 7)[0]["verdict"] == "right"


def test_copied_peace_text_output_is_right_outside_class(run_cli):
    Path("out.txt").write_text(games.format_transcript(games.PEACE_7))
    assert run_cli("check", "out.txt")[0] == 0


def test_summary_and_csv_have_row_per_student(run_cli):
    path = write_class({"=ana/out.txt": RIGHT_TRANSCRIPT, "ben/peace.py": SOURCE_CODE})
    status, stdout, _ = run_cli("check", path, *GRADING_OPTIONS, "--csv", "marks.csv")
    assert status == 2
    assert stdout.splitlines()[-1] == "2 students: 1 right, 0 wrong, 0 unread, 1 missing"
    header, ana_row, ben_row = csv.reader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    assert ",".join(header) == (
        "student,verdict,file,mode,rounds,tricks,full_deck,faults,summary,notes"
    )
    assert [ana_row[:2], ben_row[:2]] == [["'=ana", "right"], ["ben", "missing"]]
    assert {path.name for path in Path().iterdir() if path.is_file()} == {"class.zip", "marks.csv"}


@pytest.mark.parametrize("options", [[], ["--by-student"]], ids=["by file", "by student"])
@pytest.mark.parametrize("path", ["lab", "lab/*", "export"])
def test_csv_report_in_class_directory_is_not_graded_later(run_cli, path, options):
    files = {"ana.txt": RIGHT_TRANSCRIPT, "ben.csv": "verdict,of,ben"}
    Path("lab").mkdir()
    for name, content in files.items():
        Path("lab", name).write_text(content)
    Path("export").mkdir()
    Path("export/class.zip").write_bytes(make_zip(files))
    directory = path.removesuffix("/*")

    def run_check(*csv_options):
        paths = sorted(map(str, Path().glob(path)))
        return run_cli("check", *paths, "--json", *options, *csv_options)[1]

    first_output = run_check("--csv", f"{directory}/marks.csv")
    assert len(json.loads(first_output)) == 2
    assert Path(directory, "marks.csv").exists()
    assert run_check() == first_output


def test_student_who_submits_only_csv_report_is_listed(run_cli):
    Path("out.txt").write_text(RIGHT_TRANSCRIPT)
    report = run_cli("check", "out.txt", "--csv", "-")[1]
    files = {"ana_101_9001_out.txt": RIGHT_TRANSCRIPT, "ben_102_9002_marks.csv": report}
    assert [row["student"] for row in grade_class(run_cli, files)] == ["ana", "ben"]


@pytest.mark.parametrize(
    ("name", "content", "description"),
    [
        ("out.docx", make_zip({"word/document.xml": "<w/>"}), "a Word file"),
        ("out.txt", b"%PDF-1.7\n", "a PDF"),
        ("screen.PNG", b"\x89PNG\r\n\x1a\n\0", "a picture"),
    ],
    ids=["word", "pdf", "picture"],
)
def test_document_is_unread_and_error_names_its_type(run_cli, name, content, description):
    (row,) = grade_class(run_cli, {name: content})
    assert row["verdict"] == "unread"
    assert f"this is {description}; ask for the program's output as a plain text" in row["error"]


def test_same_deal_is_noted_between_students_but_not_within_one(run_cli):
    files = {
        "ana/a.txt": make_transcript(1),
        "ben/a.txt": make_transcript(1).replace("Let's play some", "Welcome to"),
        "cy/a.txt": make_transcript(2),
        "cy/b.txt": make_transcript(2),
    }
    ana_notes, ben_notes, cy_notes = (" ".join(row["notes"]) for row in grade_class(run_cli, files))
    assert "same deal as ben" in ana_notes
    assert "same deal as ana" in ben_notes
    assert "same deal" not in cy_notes


def test_sample_run_is_unread_in_class_and_right_outside(run_cli, monkeypatch):
    fingerprint = compute_deal_fingerprint(run_checker(RIGHT_TRANSCRIPT).transcript.rounds[0])
    monkeypatch.setattr(copy_detection, "SAMPLE_RUN_FINGERPRINT", fingerprint)
    assert get_verdicts(run_cli, {"ana.txt": RIGHT_TRANSCRIPT}) == {"ana": "unread"}
    Path("out.txt").write_text(RIGHT_TRANSCRIPT)
    status, stdout, _ = run_cli("check", "out.txt")
    assert status == 0
    assert "sample run" in stdout


def truncate_archive(data):
    return data[:-30]


def set_encrypted_flag(data):
    # The flags are 8 bytes into the entry's central directory header.
    flags_offset = data.index(b"PK\x01\x02") + 8
    return data[:flags_offset] + b"\x01" + data[flags_offset + 1 :]


@pytest.mark.parametrize(
    ("corrupt_archive", "expected_error"),
    [(truncate_archive, "damaged"), (set_encrypted_flag, "encrypted")],
)
def test_invalid_archive_is_rejected_but_affects_only_its_student(
    run_cli, corrupt_archive, expected_error
):
    invalid_archive = corrupt_archive(make_zip({"out.txt": RIGHT_TRANSCRIPT}))
    Path("class.zip").write_bytes(invalid_archive)
    status, stdout, stderr = run_cli("check", "class.zip")
    assert (status, stdout) == (2, "")
    assert expected_error in stderr
    files = {"ana.zip": invalid_archive, "ben.txt": RIGHT_TRANSCRIPT}
    ana_row, ben_row = grade_class(run_cli, files)
    assert expected_error in ana_row["error"]
    assert ben_row["verdict"] == "right"


def test_unsupported_compression_error_names_method(run_cli):
    archive = make_zip({"out.txt": RIGHT_TRANSCRIPT}, zipfile.ZIP_LZMA)
    ana_row, _ = grade_class(run_cli, {"ana.zip": archive, "ben.txt": RIGHT_TRANSCRIPT})
    assert "unsupported zip compression method 14" in ana_row["error"]


def test_empty_archive_is_missing(run_cli):
    files = {"ana.zip": make_zip({}), "ben.txt": RIGHT_TRANSCRIPT}
    assert get_verdicts(run_cli, files) == {"ana": "missing", "ben": "right"}


@pytest.mark.parametrize("is_nested", [False, True], ids=["direct", "nested"])
@pytest.mark.parametrize(
    ("limit_name", "limit"), [("MAX_ENTRY_COUNT", 5), ("MAX_UNCOMPRESSED_BYTES", 10_000)]
)
def test_archive_limits_apply_per_student(run_cli, monkeypatch, limit_name, limit, is_nested):
    monkeypatch.setattr(archives, limit_name, limit)
    ana_files = {f"ana/{number}.txt": RIGHT_TRANSCRIPT for number in range(6)}
    if is_nested:
        ana_files = {"ana.zip": make_zip(ana_files)}
    ben_files = {f"ben/.venv/{number}.txt": RIGHT_TRANSCRIPT for number in range(6)}
    ben_files["ben/out.txt"] = RIGHT_TRANSCRIPT
    ana_row, ben_row = grade_class(run_cli, ana_files | ben_files)
    assert "exceeds the limit" in ana_row["error"]
    assert ben_row["verdict"] == "right"


def test_nested_archive_may_exceed_file_size_limit(run_cli, monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 5000)
    incompressible_image = b"GIF8" + random.Random(1).randbytes(9000)
    archive = make_zip({"out.txt": RIGHT_TRANSCRIPT, "demo.gif": incompressible_image})
    files = {"ana.zip": archive, "ben.txt": WRONG_TRANSCRIPT}
    assert get_verdicts(run_cli, files) == {"ana": "right", "ben": "wrong"}


@pytest.mark.parametrize(
    ("as_zip", "depth", "expected_verdict"),
    [(True, 1100, "right"), (False, collection.MAX_DIRECTORY_DEPTH + 5, "unread")],
)
def test_deep_directories_affect_only_their_student(run_cli, as_zip, depth, expected_verdict):
    files = {f"ana/{'a/' * depth}out.txt": RIGHT_TRANSCRIPT, "ben/out.txt": RIGHT_TRANSCRIPT}
    assert get_verdicts(run_cli, files, as_zip) == {"ana": expected_verdict, "ben": "right"}


TRANSCRIPT_LITERAL = json.dumps(RIGHT_TRANSCRIPT)
# For each tool, each student's code and expected verdict.
PROGRAMS = {
    "python3": {
        "ana lopez": (f"print({TRANSCRIPT_LITERAL})", "right"),
        "ben": ("while True: print('Again')", "unread"),
        "cy": ("import time; time.sleep(60)", "missing"),
        "dee": ("[].pop()", "wrong"),
    },
    "javac": {
        "ana lopez": (f"System.out.print({TRANSCRIPT_LITERAL});", "right"),
        "dee": ("a[1].trim();", "wrong"),
    },
}


@pytest.mark.parametrize("tool", PROGRAMS)
def test_script_from_manual_runs_each_program_with_timeout(run_cli, tool):
    programs = PROGRAMS[tool]
    if not (shutil.which(tool) and shutil.which("timeout")):
        pytest.skip(f"needs {tool} and timeout")
    manual_text = (Path(__file__).parents[2] / "docs" / "class.md").read_text("utf-8")
    script = manual_text.split("### Run the programs")[1].split("```sh\n")[1].split("```")[0]
    for student, (code, _) in programs.items():
        student_directory = Path("lab4", student)
        student_directory.mkdir(parents=True)
        if tool == "javac":
            main_method = f"public static void main(String[] a) {{ {code} }}"
            (student_directory / "War.java").write_text(f"public class War {{ {main_method} }}")
        else:
            (student_directory / "war.py").write_text(code)
    assert "limit=10\n" in script
    subprocess.run(["sh", "-c", script.replace("limit=10", "limit=2")], timeout=120, check=False)
    stdout = run_cli("check", "lab4", "--by-student", "--json", "--format", "homework")[1]
    verdicts = [row["verdict"] for row in json.loads(stdout)]
    assert verdicts == [verdict for _, verdict in programs.values()]
