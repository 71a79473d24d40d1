"""A platform's export of the class: who is in it, and the same table with grades, for the platform to import.

Canvas's importer wants its columns up to Section, in order, and takes an empty grade for a deletion.
Moodle's finds the worksheet's columns by their names, and skips an empty grade.
"""

import re
import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from course_utils.analysis.spreadsheet import plain_name
from course_utils.errors import CourseError, unknown_name
from course_utils.grading.sheets import number, read_points, read_sheet

NAME_COLUMNS = (
    "student", "full_name", "name", "student_name", "nome_completo", "nome", "roster_identifier",
    "identifier", "github_username", "username", "student_repository_name", "sis_login_id", "sis_user_id",
    "id_number", "student_id", "email_address", "email",
)  # fmt: skip
CANVAS_COLUMNS = (
    "student", "lastname", "firstname", "id", "sis_user_id", "sis_login_id", "integration_id", "root_account",
    "section",
)  # fmt: skip
SPLIT_NAMES = [("first_name", "last_name"), ("first_name", "surname"), ("firstname", "lastname")]
PARTICIPANT = re.compile(r"(?:Participant\w*|Teilnehmer\S*) ?(\d+)")
MOODLE_GRADE = ("grade", "nota")
HIGHEST_MAXIMUM = 100_000


class Member(NamedTuple):
    row: int
    name: str
    id: str
    spellings: set[str]


class Grade(NamedTuple):
    status: str
    fraction: float | None  # of the assignment's points; None until it is complete


class Roster(BaseModel):
    platform: Literal["canvas", "moodle", "other"]
    header: list[str]
    rows: list[list[str]]
    column: int | None = None  # that takes the grades; None for a new one

    def place_of(self, name: str, otherwise: int) -> int:
        """A column of Moodle's: by its English name, or else where every language has it."""
        names = [plain_name(title) for title in self.header]
        return names.index(name) if name in names else otherwise

    def members(self) -> list[Member]:
        names = [plain_name(name) for name in self.header]
        members, identifier = [], self.place_of("identifier", 0)
        for row, cells in enumerate(self.rows):
            cell = dict(reversed(list(zip(names, cells, strict=True))))
            known = [f"{cell[a]} {cell[b]}" for a, b in SPLIT_NAMES if a in cell and b in cell]
            known += [cell[name] for name in NAME_COLUMNS if cell.get(name)]
            id_ = cell["id"].removesuffix(".0") if self.platform == "canvas" else ""
            if self.platform == "moodle" and (found := re.search(r"\d+$", cells[identifier])):
                id_, known = found[0], [cells[1] if len(known) < 2 else known[0], *known]
            is_pupil = self.platform == "other" or (id_ and known[:1] != ["Student, Test"])
            if known and is_pupil:
                forms = {form for text in known for form in spellings(text.partition("@")[0])}
                members.append(Member(row, known[0], id_, forms))
        return members

    def maximum(self) -> float | None:
        """What the platform marks the assignment out of."""
        if self.column is None or self.platform == "other":
            return None
        if self.platform == "canvas":
            texts = [cells[self.column] for cells in self.rows if _is_points_row(cells)]
        else:
            place = self.place_of("maximum_grade", self.column + 1)
            texts = [cells[place] for cells in self.rows if place < len(cells)]
        return next(filter(None, (read_points(text, HIGHEST_MAXIMUM) for text in texts)), None)

    def with_grades(self, grades: dict[int, Grade], assignment: str, points: float) -> list[list[str]]:
        """A row without a complete grade keeps the one that it had."""
        header, rows, column = list(self.header), [list(cells) for cells in self.rows], self.column
        if column is None:
            header, rows, column = [*header, assignment], [[*cells, ""] for cells in rows], len(header)
        out_of = self.maximum() or points
        for row, grade in grades.items():
            if grade.fraction is not None and rows[row][column].upper() != "EX":  # Canvas's "excused"
                rows[row][column] = number(grade.fraction * out_of)
        names = [plain_name(name) for name in header]
        if self.platform == "canvas":
            kept = [*(names.index(name) for name in CANVAS_COLUMNS if name in names), column]
            possible = next(filter(_is_points_row, rows))
            possible[kept[0]], possible[column] = "Points Possible", number(out_of)
            return [[cells[place] for place in kept] for cells in [header, *rows]]
        if self.platform == "other":
            statuses = [grades[row].status if row in grades else "" for row in range(len(rows))]
            return [
                [*cells, status] for cells, status in zip([header, *rows], ["status", *statuses], strict=True)
            ]
        if "feedback_comments" in names:
            comment = names.index("feedback_comments")
            for row in (row for row, grade in grades.items() if grade.status == "missing"):
                rows[row][comment] = rows[row][comment] or "No submission was found."
        return [header, *rows]


def _is_points_row(cells: list[str]) -> bool:
    return any(cell.lower().split() == ["points", "possible"] for cell in cells)


def _words(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return [word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", plain)]


def spellings(name: str) -> set[str]:
    """`Lima, Ána`, `ana_lima` and `limaana` have one in common."""
    words = _words(name)
    turns = ["".join(words[start:] + words[:start]) for start in range(len(words))]
    return {*turns, "".join(sorted(words))} - {""}


def read_roster(path: Path, assignment: str, column: str | None = None) -> Roster:
    def is_header(names: list[str]) -> bool:
        split = any(set(pair) <= set(names) for pair in SPLIT_NAMES)
        return (
            split
            or not set(NAME_COLUMNS).isdisjoint(names)
            or plain_name(column or "?") in filter(None, names)
        )

    header, rows = read_sheet(path, is_header, "a column of names, such as Student, Full name or name")
    roster = Roster(platform="other", header=header, rows=list(rows.values()))
    names = [plain_name(name) for name in header]
    if {"id", "section"} <= set(names) and {"student", "lastname"} & set(names):
        roster.platform = "canvas"
        if not any(map(_is_points_row, roster.rows)):
            raise CourseError(f"{path} is Canvas's, but lacks its row of Points Possible. Export it again.")
        found = [
            place
            for place, title in enumerate(header)
            if re.search(r"[(（]\d+[)）]$", title) and set(_words(assignment)) <= set(_words(title)[:-1])
        ]
        if len(found) > 1 and not column:
            titles = " or ".join(header[place] for place in found)
            raise CourseError(f"{path}: the grades could go into {titles}. Choose with --column.")
        roster.column = found[0] if found else None
    elif any(PARTICIPANT.fullmatch(cells[roster.place_of("identifier", 0)]) for cells in roster.rows):
        roster.platform = "moodle"
        roster.column = next((names.index(name) for name in MOODLE_GRADE if name in names), None)
        if roster.column is None and not column:
            raise CourseError(f"{path} is Moodle's, but has no column Grade. Name its own with --column.")
    if column:
        places = [place for place, title in enumerate(header) if title == column]
        places = places or [place for place, name in enumerate(names) if name == plain_name(column)]
        if not places:
            raise unknown_name("column", column, header)
        roster.column = places[0]
    if not roster.members():
        raise CourseError(f"{path} lists no students.")
    if roster.platform == "moodle" and not roster.maximum():
        raise CourseError(f"{path} is Moodle's, but gives no Maximum grade. Grade by points, not by a scale.")
    return roster
