"""Grading again, marks, rosters, and what happens when the grader itself cannot work."""

import csv
import io
import json
import shutil

import pytest
import toy_assignment as toy
from toy_assignment import solved, zipped

from course_utils.errors import CourseError
from course_utils.grading import batch, sandbox
from course_utils.grading.batch import find_master, grade_class
from course_utils.grading.gradebook import Gradebook
from course_utils.grading.marking import Marking
from course_utils.grading.master import read_master
from course_utils.grading.reports import publish
from course_utils.grading.roster import read_roster

pytestmark = pytest.mark.slow

CLASS = {
    "limaana_LATE_11_1_toy.ipynb": solved(),
    "müllerbo_12_2_toy.ipynb": toy.blank(),
    "kimcy_13_3_toy.ipynb": b"",
}
MARKS = [["limaana", "faster", "1.5", "Good; but where, exactly?"], ["limaana", "equal", "1", ""]]


def grade(folder, files=None, master=None, **options):
    if files:
        toy.save(folder / "class.zip", zipped(files))
    path = toy.save(folder / "solutions" / "toy.ipynb", master or toy.master())
    options = {"sandboxed": not toy.sandbox_options()} | options
    return grade_class(read_master(path), folder / "class.zip", folder / "out", **options)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def grades(folder):
    header, *rows = table(folder / "out" / "grades.csv")
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def sheet(rows, delimiter=",", blank_rows=False):
    text = io.StringIO()
    for row in rows:
        csv.writer(text, delimiter=delimiter).writerows([row, *[[""] * len(row)] * blank_rows])
    return text.getvalue().encode()


def as_european(rows):
    """With a byte-order mark, a title, semicolons, decimal commas and blank rows."""
    rows = [[c.replace(".", ",") if c.replace(".", "").isdecimal() else c for c in row] for row in rows]
    return b"\xef\xbb\xbf" + sheet([["Autumn term"], *rows], ";", blank_rows=True)


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("once")
    grade(folder, CLASS)
    return folder


@pytest.fixture
def folder(graded_once, tmp_path):
    return shutil.copytree(graded_once, tmp_path / "copy")


def enter_marks(folder, content=None):
    toy.save(
        folder / "out" / "marks.csv", content or sheet([["student", "question", "points", "comment"], *MARKS])
    )
    publish(Gradebook.open(folder / "out"))


def upload(folder, content, column=None):
    enter_marks(folder)
    book = Gradebook.open(folder / "out")
    book.index.roster = read_roster(toy.save(folder / "roster.csv", content), "toy", column)
    publish(book)
    return table(folder / "out" / "upload.csv")


def test_a_total_waits_for_the_marks(folder):
    ana = grades(folder)["limaana"]
    assert (ana["auto_points"], ana["total"], ana["late"]) == ("7", "", "yes")
    enter_marks(folder)
    assert grades(folder)["limaana"]["total"] == "9.5"
    assert MARKS[0][3] in (folder / "out" / ana["feedback"]).read_text(encoding="utf-8")


def test_marks_saved_by_a_spreadsheet_mean_the_same(folder):
    enter_marks(folder)
    clean = table(folder / "out" / "marks.csv"), grades(folder)
    enter_marks(folder, as_european(clean[0]))
    assert (table(folder / "out" / "marks.csv"), grades(folder)) == clean


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (b"limaana,faster,3", "row 2: '3' is not a number from 0 to 2"),
        (b"limaana,faster,01-May", "row 2: '01-May' is not a number"),
        (b"limaana,faster,1,5", "row 2: there are more values than column names"),
        (b"limana,faster,1", "Did you mean 'limaana'"),
        (b"limaana,faster,1\nlimaana,faster,2", "row 3: limaana has another mark"),
        ("müllerbo,faster,1".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_mistake_in_the_marks_is_named_and_the_file_is_left_alone(folder, row, words):
    content = b"student,question,points\n" + row
    with pytest.raises(CourseError, match=words):
        enter_marks(folder, content)
    assert (folder / "out" / "marks.csv").read_bytes() == content


CANVAS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (5)", "Toy (6)", "Current Score"],
    ["", "", "", "", "", "", "Manual Posting", ""],
    ["Points Possible", "", "", "", "", "5.00", "20.00", "(read only)"],
    ["Lima, Ana", "11", "s1", "al", "A", "4.00", "", "80.00"],
    ["Müller, Bo", "12", "s2", "bm", "A", "5.00", "", "100.00"],
    ["Kim, Cy", "13", "s3", "ck", "A", "", "12", ""],
    ["Diaz, Di", "14", "s4", "dd", "A", "", "", ""],
]


@pytest.mark.parametrize("save", [sheet, as_european])
def test_canvas_gets_its_own_columns_and_scale(folder, save):
    rows = upload(folder, save(CANVAS))
    assert [row[:5] for row in rows] == [row[:5] for row in CANVAS]
    assert [row[5:] for row in rows] == [["Toy (6)"], ["Manual Posting"], ["20"], ["19"], ["0"], ["12"], [""]]
    missing = grades(folder)["Diaz, Di"]
    assert (missing["status"], missing["auto_points"], missing["total"]) == ("missing", "", "")


def test_canvas_columns_are_put_back_in_order_and_its_maximum_is_never_guessed(folder):
    assert upload(folder, sheet([row[::-1] for row in CANVAS])) == upload(folder, sheet(CANVAS))
    with pytest.raises(CourseError, match="lacks its row of Points Possible"):
        upload(folder, sheet([CANVAS[0], *CANVAS[3:]]))


def test_canvas_gets_a_new_column_unless_one_is_named(folder):
    content = sheet(CANVAS).replace(b"Toy (6)", b"Homework 1 (6)")
    assert [row[5] for row in upload(folder, content)][:4] == ["toy", "", "10", "9.5"]
    assert [row[5] for row in upload(folder, content, "homework 1")][2:4] == ["20", "19"]


@pytest.mark.parametrize("save", [sheet, as_european])
def test_moodle_gets_its_worksheet_back(tmp_path, save):
    header = [
        "Identifier",
        "Full name",
        "Grade",
        "Maximum Grade",
        "Last modified (grade)",
        "Feedback comments",
    ]
    people = [[f"Participant {id_}", "Ana Lima", "", "100.00", "-", ""] for id_ in (7, 8)]
    roster = toy.save(tmp_path / "worksheet.csv", save([header, *people]))
    files = {"Ana Lima_8_assignsubmission_file/toy.ipynb": solved(faster="", equal="")}
    grade(tmp_path, files, roster=roster)
    top, *rows = table(tmp_path / "out" / "upload.csv")
    assert top == header
    assert [(row[0], row[2], row[4], row[5]) for row in rows] == [
        ("Participant 7", "", "-", "No submission was found."),
        ("Participant 8", "70", "-", ""),
    ]


def test_moodle_s_columns_may_move_and_its_maximum_is_never_guessed(tmp_path):
    rows = [["Maximum grade", "Grade", "Full name", "Identifier"], ["", "(points)", "", ""]]
    rows += [["20.00", "", "Ana Lima", "Participant 7"], ["", "", "Total", ""]]
    roster = read_roster(toy.save(tmp_path / "moved.csv", sheet(rows)), "toy")
    assert [(member.name, member.id) for member in roster.members()] == [("Ana Lima", "7")]
    assert (roster.platform, roster.column, roster.maximum()) == ("moodle", 1, 20)
    with pytest.raises(CourseError, match="no Maximum grade"):
        read_roster(toy.save(tmp_path / "scale.csv", sheet([row[1:] for row in rows])), "toy")


def test_other_rosters_are_matched_by_name_and_doubt_is_flagged(folder):
    rows = [["identifier", "github_username", "github_id", "name"], ["s1", "x", "1", "Ána Lima"]]
    rows += [["s2", "y", "2", "Bo Müller"], ["s3", "z", "3", "Müller, Bo"], ["=s4", "", "", ""]]
    assert [(row[0], *row[4:]) for row in upload(folder, sheet(rows))] == [
        ("identifier", "toy", "status"),
        ("s1", "9.5", "graded"),
        ("s2", "", "unmatched"),
        ("s3", "", "unmatched"),
        ("'=s4", "", "missing"),
    ]
    assert "Fits 2 students" in grades(folder)["müllerbo"]["flags"]
    assert "Not in the roster" in grades(folder)["kimcy"]["flags"]


def test_late_work_is_added_and_a_mark_on_a_changed_answer_is_flagged(folder):
    enter_marks(folder)
    assert grade(folder).graded_now == 0
    late = {"limaana_LATE_11_8_toy.ipynb": solved(faster="The double."), "diazdi_14_9_toy.ipynb": solved()}
    assert grade(folder, late).graded_now == 2
    rows = grades(folder)
    assert [rows[name]["auto_points"] for name in ("diazdi", "limaana", "müllerbo")] == ["7", "7", "0"]
    assert rows["limaana"]["total"] == "9.5"
    assert rows["limaana"]["flags"] == "The answer to faster has changed since it was marked."

    marking = Marking(Gradebook.open(folder / "out"))
    marking.go_to(("faster", "limaana"))
    marking.comment.value = "Seen."
    assert grades(folder)["limaana"]["flags"]
    marking.save_and_go_on()
    assert not grades(folder)["limaana"]["flags"]


def test_a_mistyped_mark_leaves_no_part_of_itself(folder):
    marking = Marking(Gradebook.open(folder / "out"))
    for typed, stored in [("1", "1"), ("15", ""), ("1.5", "1.5")]:
        marking.points.value = typed
        assert grades(folder)["limaana"]["faster"] == stored


def test_a_mended_check_regrades_and_keeps_the_marks(folder):
    enter_marks(folder)
    master = toy.master()
    toy.cell(master, "quadruple-one")["metadata"]["nbgrader"]["points"] = 4
    grade(folder, master=master)
    ana = grades(folder)["limaana"]
    assert (ana["auto_points"], ana["total"], ana["flags"]) == ("10", "12.5", "")


def test_an_interrupted_run_keeps_what_it_finished(tmp_path, monkeypatch):
    grade_submission = batch.grade_submission

    def interrupted(master, submission, conditions):
        if submission.name == "bo":
            raise KeyboardInterrupt
        return grade_submission(master, submission, conditions)

    with monkeypatch.context() as patch, pytest.raises(CourseError, match="Finished work is kept"):
        patch.setattr(batch, "grade_submission", interrupted)
        grade(tmp_path, {"ana.ipynb": solved(), "bo.ipynb": solved()}, workers=1)
    assert [(row["status"], row["auto_points"]) for row in grades(tmp_path).values()] == [
        ("graded", "7"),
        ("not_graded", ""),
    ]
    assert grade(tmp_path).graded_now == 1
    assert grades(tmp_path)["bo"]["auto_points"] == "7"


def test_a_fault_of_the_grader_is_no_zero_and_is_tried_again(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(batch, "grade_cells", lambda *_: open("/no/such/disk"))  # noqa: PTH123, SIM115
        grade(folder, {"diazdi_14_9_toy.ipynb": solved()})
    assert [grades(folder)["diazdi"][name] for name in ("status", "auto_points")] == ["grader_error", ""]
    assert grade(folder).graded_now == 1


@pytest.mark.parametrize("name", ["setup", "square-both"])
def test_a_master_that_fails_here_grades_nobody(folder, name):
    before, master = grades(folder), toy.master()
    toy.cell(master, name)["source"] += "\nimport not_installed_here"
    with pytest.raises(CourseError, match=r"itself fails.*not_installed_here"):
        grade(folder, master=master)
    assert grades(folder) == before


def test_without_a_sandbox_the_command_refuses(folder, monkeypatch):
    monkeypatch.setattr(sandbox.shutil, "which", lambda _: None)
    with pytest.raises(CourseError, match=r"needs a sandbox.*--no-sandbox"):
        grade(folder, sandboxed=True)


def test_handed_in_runs_reach_the_checks_and_copies_are_flagged(tmp_path):
    master = toy.master()
    master["metadata"]["course"] = {"hands_in": ["runs"]}
    toy.cell(master, "quadruple-one")["source"] += (
        "from course_utils.grading import notes\nlog = open('runs/log.csv').read()\n"
        "notes.fingerprint('seed 1', log)\nnotes.remark(f'{notes.student()} scored {log}')\n"
        "if log == '0': notes.flag('A reference run.')"
    )
    toy.save(tmp_path / "solutions" / "runs" / "log.csv", b"0")
    logs = {"ana": b"1", "bo": b"1", "cy": b"0"}
    files = {
        f"{name}.zip": zipped({"toy.ipynb": solved(), "runs/log.csv": log}) for name, log in logs.items()
    }
    grade(tmp_path, files, master)
    assert [row["flags"] for row in grades(tmp_path).values()] == [
        "Identical to what bo handed in: seed 1.",
        "Identical to what ana handed in: seed 1.",
        "A reference run.",
    ]
    assert "cy scored 0" in (tmp_path / "out" / "feedback" / "cy.html").read_text(encoding="utf-8")


def test_other_peoples_folders_and_newer_gradebooks_are_left_alone(folder, tmp_path):
    index = folder / "out" / "gradebook" / "index.json"
    content = json.loads(index.read_bytes())
    for change, words in [({"format_version": 2}, "format 2"), ({"assignment": "other"}, "grades of other")]:
        toy.save(index, content | change)
        with pytest.raises(CourseError, match=words):
            grade(folder)
    toy.save(tmp_path / "out" / "grades.csv", b"mine")
    with pytest.raises(CourseError, match="not the grader's"):
        grade(tmp_path, CLASS)


def test_an_assignment_is_found_by_number_name_or_blank(tmp_path, monkeypatch):
    master = toy.save(tmp_path / "solutions" / "77_toy.ipynb", toy.master())
    blank = toy.save(tmp_path / "assignments" / "77_toy.ipynb", toy.blank())
    monkeypatch.chdir(tmp_path)
    for name in ("77", "toy", "77_toy", "77_toy.ipynb", str(master), str(blank)):
        assert find_master(name).path.resolve() == master.resolve()
    with pytest.raises(CourseError, match="Did you mean '77_toy'"):
        find_master("77_tyo")


def test_marking_in_a_browser(lab, tmp_path):
    from playwright.sync_api import expect

    drawn = solved(faster="<img src=x onerror=alert(1)> is no picture.")
    pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
    toy.cell(drawn, "growth")["outputs"] = [{"output_type": "display_data", "data": {"image/png": pixel}}]
    grade(tmp_path, {"ana.ipynb": drawn, "bo.ipynb": solved(faster="Neither.")})
    page = lab.open(tmp_path / "out", "marking.ipynb")
    lab.menu("Run", "Run All Cells")
    expect(page.get_by_text("<img src=x onerror=alert(1)> is no picture.")).to_be_visible()
    expect(page.get_by_text("1 point: from where")).to_be_visible()
    expect(page.get_by_alt_text("The student's figure")).to_have_js_property("naturalWidth", 1)

    points = page.get_by_label("Points", exact=True)
    points.fill("5")
    expect(page.get_by_text("a number from 0 to 2")).to_be_visible()
    page.get_by_label("Comment", exact=True).fill("From where?")
    points.fill("1,5")
    points.press("Enter")
    expect(page.get_by_text("Neither.")).to_be_visible()
    points.fill("0")
    expect(page.get_by_text("To mark: 0 here, 2 in all")).to_be_visible()  # with no button pressed

    grade(tmp_path)
    assert [row["faster"] for row in grades(tmp_path).values()] == ["1.5", "0"]
    assert "From where?" in (tmp_path / "out" / "feedback" / "ana.html").read_text(encoding="utf-8")
