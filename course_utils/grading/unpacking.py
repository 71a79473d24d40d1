"""Finds, among one student's files, the notebook to grade and the folders handed in with it."""

import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copyfileobj

from course_utils.grading.download import Entry, inner_entries, refuse_too_much
from course_utils.grading.intake import CANVAS, Submission
from course_utils.grading.master import Cell, Master
from course_utils.grading.matching import Match, match_cells
from course_utils.grading.notebook import Refusal, parse_notebook
from course_utils.grading.written import written_answers

DEEPEST_ZIP = 3
UPLOADS = {".ipynb", ".zip", ".pdf", ".py", ".docx"}


@dataclass
class Work:
    file: str
    matches: list[Match]
    flags: list[str]


def unpack(submission: Submission, master: Master, folder: Path) -> Work:
    """Writes the handed-in folders into `folder`. Raises Refusal if there is nothing to grade."""
    refusals: list[Refusal] = []
    with ExitStack() as files:
        entries = _without_zips(submission.entries, master, refusals, files)
        notebooks = []
        for entry in _notebook_candidates(entries):
            try:
                with entry.reading() as file:
                    matches = match_cells(master, parse_notebook(entry.parts[-1], file))
                notebooks.append((_preference(entry, matches, master), entry, matches))
            except Refusal as refusal:
                refusals.append(refusal)
        if not notebooks:
            raise _worst(refusals, entries)
        rank, chosen, matches = max(notebooks, key=lambda notebook: notebook[0])
        flags = [str(refusal) for refusal in refusals if refusal.status != "wrong_assignment"]
        others = {str(entry.path) for _, entry, _ in notebooks if entry is not chosen}
        others |= {
            entry.parts[0]
            for entry in submission.entries
            if len(entry.parts) == 1 and entry.suffix in UPLOADS and entry.parts[0] != chosen.parts[0]
        }
        if others:
            rivals = [other for other, entry, _ in notebooks if entry is not chosen]
            why = "the newest" if any(other[0] == rank[0] for other in rivals) else "the one with answers"
            flags.append(f"Several files: graded {chosen.path}, {why}, and not {', '.join(sorted(others))}.")
        for name in master.hands_in:
            if not _write_folder(name, chosen, entries, folder):
                flags.append(f"The folder {name} was not handed in.")
    return Work(str(chosen.path), matches, flags)


def _without_zips(
    entries: list[Entry], master: Master, refusals: list[Refusal], files: ExitStack
) -> list[Entry]:
    """Each zip is replaced by its files. Whatever is refused is noted, and the rest goes on."""
    needed = [e for e in entries if e.suffix in (".ipynb", ".zip") or set(master.hands_in) & set(e.parts)]
    refuse_too_much("The submission", needed)
    plain, unpacked = [], list[Entry]()
    queue = [(entry, 0) for entry in entries]
    for entry, depth in queue:
        try:
            if entry.danger:
                raise Refusal("unsafe_path", f"{entry.parts[-1]} was refused: {entry.danger}.")
            if entry.suffix != ".zip":
                plain.append(entry)
                continue
            if depth == DEEPEST_ZIP:
                raise Refusal("too_large", f"{entry.path} lies in {DEEPEST_ZIP} zips, the limit.")
            inner = inner_entries(entry, files)
            refuse_too_much(str(entry.path), unpacked + inner)
            unpacked += inner
            queue += [(replace(member, parts=entry.parts + member.parts), depth + 1) for member in inner]
        except Refusal as refusal:
            refusals.append(refusal)
    return plain


def _notebook_candidates(entries: list[Entry]) -> list[Entry]:
    """A browser may have saved x.ipynb as x.ipynb.json or x.ipynb.txt."""
    return [entry for entry in entries if re.search(r"\.ipynb(\.json|\.txt)?$", entry.parts[-1], re.I)]


def _preference(
    entry: Entry, matches: list[Match], master: Master
) -> tuple[bool, int, tuple[int, ...], bool]:
    """One that was worked on, before a blank left lying beside it; then the newest."""
    worked_on = any(written_answers(master, matches).values()) or any(
        _is_filled_in(own.source, master.cells[place]) for own, place in matches if place is not None
    )
    canvas = CANVAS.fullmatch(entry.parts[0])  # its files share one date, but are numbered as they arrive
    upload = canvas["upload"].partition("_")[0] if canvas else ""
    return worked_on, int(upload) if upload.isdecimal() else 0, entry.modified, entry.path.stem != master.name


def _is_filled_in(source: str, cell: Cell) -> bool:
    return cell.kind == "answer" and "raise NotImplementedError" not in source


def _worst(refusals: list[Refusal], entries: list[Entry]) -> Refusal:
    """The cause to report. A repository holds other notebooks as a matter of course, so those come last."""
    if refusals:
        return min(refusals, key=lambda refusal: refusal.status == "wrong_assignment")
    if pdf := next((entry for entry in entries if entry.suffix == ".pdf"), None):
        return Refusal("pdf_file", f"{pdf.path} is a PDF, not a notebook.")
    names = ", ".join(str(entry.path) for entry in entries[:5] if entry.size)
    return Refusal("no_notebook", f"There is no notebook{f', only {names}' if names else ''}.")


def _write_folder(name: str, notebook: Entry, entries: list[Entry], folder: Path) -> bool:
    """The folder of that name beside the notebook, or else the newest one in the submission."""
    inside = [entry for entry in entries if name in entry.parts[:-1]]
    if not inside:
        return False

    def home(entry: Entry) -> tuple[str, ...]:
        return entry.parts[: entry.parts.index(name)]

    chosen = home(max(inside, key=lambda entry: (home(entry) == notebook.parts[:-1], entry.modified)))
    for entry in (entry for entry in inside if home(entry) == chosen):
        parts = (part.replace(":", "_") for part in entry.parts[len(chosen) :])  # C: is a drive
        path = folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        with entry.reading() as packed, path.open("wb") as file:
            copyfileobj(packed, file)
    return True
