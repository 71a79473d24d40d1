"""`course grade`: a whole class, in parallel, going on from wherever an earlier run stopped."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from filelock import FileLock, Timeout
from joblib.externals.loky import cpu_count
from tqdm import tqdm

from course_utils.classroom.start import PACKAGE
from course_utils.errors import CourseError, unknown_name
from course_utils.grading.gradebook import Gradebook, Student
from course_utils.grading.intake import Submission, take_in
from course_utils.grading.kernel import MB, MEMORY_MB, Cancelled, Conditions
from course_utils.grading.marks import read_marks
from course_utils.grading.master import SOLUTION, Master, read_master
from course_utils.grading.notebook import Refusal, printable
from course_utils.grading.reports import Report, publish
from course_utils.grading.results import Exhibit, Result
from course_utils.grading.roster import read_roster
from course_utils.grading.sandbox import find_sandbox
from course_utils.grading.scoring import grade_cells, grade_notebook
from course_utils.grading.unpacking import unpack
from course_utils.grading.written import exhibits

TO_DO_AGAIN = ("not_graded", "grader_error")


def find_master(assignment: str) -> Master:
    """By its path, its name or its number. A blank stands for its master."""
    given = Path(assignment)
    if given.is_file() and any(SOLUTION[0] in cell.source for cell in read_master(given).cells):
        return read_master(given)
    folders = (PACKAGE.parent / "solutions", Path("solutions"), given.resolve().parent.parent / "solutions")
    masters = {
        path.stem: path
        for folder in folders[: 3 if given.is_file() else 2]
        for path in folder.glob("*.ipynb")
    }
    if not masters:
        raise CourseError(f"There is no master for {assignment}. Give its path, or grade beside solutions/.")
    for name, path in sorted(masters.items()):
        if given.stem in (name, *name.split("_", 1)) or given.stem.zfill(2) == name.partition("_")[0]:
            return read_master(path)
    raise unknown_name("assignment", given.stem, sorted(masters))


def grade_class(
    master: Master,
    source: Path,
    out: Path,
    roster: Path | None = None,
    column: str | None = None,
    workers: int | None = None,
    cell_seconds: float | None = None,
    memory_mb: int = MEMORY_MB,
    sandboxed: bool = True,
) -> Report:
    if out.resolve() == source.resolve():
        raise CourseError(f"{out} holds the submissions. Choose another folder for the grades.")
    if column and not roster:
        raise CourseError("--column names a column of the roster, so it needs --roster.")
    masters = master.path.resolve().parent
    secret = [masters, masters.parent / ".git", source, out, *filter(None, [roster])]
    sandbox = find_sandbox(secret) if sandboxed else None
    with ExitStack() as held:
        intake = take_in(source, master.name, out, held)
        class_list = read_roster(roster, master.name, column) if roster else None
        held.enter_context(_sole_grader(out))
        book = Gradebook.for_master(out, master)
        book.index.roster = class_list or book.index.roster
        read_marks(book)  # a mistake in them is better found now than after an hour
        caches = Path(held.enter_context(TemporaryDirectory(prefix="course-")))
        conditions = Conditions(cell_seconds or master.cell_seconds, sandbox, caches, memory_mb=memory_mb)

        book.index.method = _method(master, conditions)
        jobs = list(zip(book.enrol(intake.submissions), intake.submissions, strict=True))
        for student, submission in jobs:
            files = [(entry.parts, entry.size, entry.version) for entry in submission.entries]
            student.stamp = book.index.method + _digest(files)
        jobs = [job for job in jobs if book.result(job[0]).status in TO_DO_AGAIN]
        try:
            if jobs:
                _rehearse(master, conditions)
            book.save()
            _grade_all(book, master, jobs, conditions, workers or _workers_that_fit(memory_mb))
        except KeyboardInterrupt:
            if (out / "gradebook" / "index.json").exists():
                publish(Gradebook.open(out))
            raise CourseError("Interrupted. Finished work is kept: run the same command to go on.") from None
        return Report(book, publish(book), len(jobs), intake.left_out)


def _sole_grader(out: Path) -> AbstractContextManager[object]:
    if not out.exists():
        out.mkdir(parents=True)
        (out / ".gitignore").write_text("*\n")  # students' names and grades
    try:
        return FileLock(out / "gradebook" / ".lock").acquire(timeout=0)
    except Timeout:
        raise CourseError(f"Another `course grade` is writing to {out}. Let it finish, or stop it.") from None


def _workers_that_fit(memory_mb: int) -> int:
    """One a core, while the memory would last if each took half of its limit."""
    return max(1, min(cpu_count(), psutil.virtual_memory().available // (memory_mb * MB // 2)))


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:16]


def _method(master: Master, conditions: Conditions) -> str:
    """Changes with anything that could change a mark: the checks, the code that they call, the limits."""
    cells = [cell for cell in master.cells if cell.kind in ("setup", "check")]
    names = [cell.name for cell in master.cells if cell.name]
    course = [sha256(path.read_bytes()).digest() for path in sorted(PACKAGE.rglob("*.py"))]
    return _digest([cells, names, course, master.hands_in, conditions.cell_seconds, conditions.memory_mb])


def _rehearse(master: Master, conditions: Conditions) -> None:
    """If the master falls short here, the class would too, through no fault of its own.

    The first run is outside the sandbox, where Python can save its bytecode for all later ones.
    """
    runs = [
        replace(conditions, sandbox=None, fill_caches=True),
        *([conditions] if conditions.sandbox else []),
    ]
    for run in runs:
        result = grade_notebook(master, master.path, master.path.parent, run)
        failed = [f"{item.name}: {item.reason} {item.evidence}" for item in result.items if not item.passed]
        if result.points is None or failed:
            where = "in the sandbox" if run.sandbox else "on this machine"
            cause = " ".join([result.detail or failed[0], *result.flags[:1]]).strip()
            raise CourseError(f"Nothing was graded: {master.path} itself fails {where}. {cause}")


def _grade_all(
    book: Gradebook,
    master: Master,
    jobs: list[tuple[Student, Submission]],
    conditions: Conditions,
    workers: int,
) -> None:
    def grade_and_record(student: Student, submission: Submission) -> None:
        book.record(student, *grade_submission(master, submission, replace(conditions, student=student.name)))

    pool = ThreadPoolExecutor(workers)  # the work is done by the processes that they watch
    try:
        futures = [pool.submit(grade_and_record, *job) for job in jobs]
        for future in tqdm(
            as_completed(futures), "Grading", len(jobs), unit=" submissions", disable=not jobs
        ):
            future.result()
    finally:
        conditions.cancelled.set()
        pool.shutdown(cancel_futures=True)


def grade_submission(
    master: Master, submission: Submission, conditions: Conditions
) -> tuple[Result, list[Exhibit]]:
    try:
        with TemporaryDirectory(prefix="course-") as folder:
            work = unpack(submission, master, Path(folder))
            result = grade_cells(master, work.matches, Path(folder), conditions)
        result.file, result.flags = work.file, work.flags + result.flags
        return result, exhibits(master, work.matches)
    except Refusal as refusal:
        return Result(status=refusal.status, detail=printable(str(refusal))), []
    except Cancelled:
        raise
    except Exception as error:  # one odd file must not stop the class
        return Result(status="grader_error", detail=printable(f"{type(error).__name__}: {error}")), []
