"""The explorer: controls, a figure and the comparison table, from one call in a notebook."""

import gc
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any
from uuid import uuid4

import ipywidgets as widgets
import numpy as np
from IPython import get_ipython
from IPython.display import display

from course_utils.analysis import matching
from course_utils.analysis.curves import CLOCKS, QUANTITIES, check_clock, quantity_named
from course_utils.analysis.groups import EXAMPLE, Groups, checked_groups, shared_setting
from course_utils.analysis.measures import final_score
from course_utils.analysis.reference import REFERENCE_SETS, reference, reference_names
from course_utils.analysis.run import Run
from course_utils.analysis.small_studies import SMALL_STUDY_SEEDS, draw_studies, share_ahead
from course_utils.display import style
from course_utils.display.curves import group_colours
from course_utils.display.explorer_view import FIGURE_INCHES, View
from course_utils.display.table import TEMPLATES, compare
from course_utils.errors import CourseError, unknown_name

NO_REFERENCE = ""
SIMULATED_STUDIES = 1_000


def explore(
    runs: str | Groups | Sequence[Run] | Run | None = None,
    *,
    against: str | None = None,
    y: str = "return",
    x: str = "steps",
) -> None:
    """The explorer: `explore()`, `explore("cartpole")` or `explore({"DQN": dqn, "Double DQN": double})`.

    Your own runs are drawn over the reference set nearest to their settings, or the one named `against`.
    """
    own = {} if runs is None or isinstance(runs, str) else labelled(runs)
    experiment = runs if isinstance(runs, str) else against
    if experiment is None:
        experiment = matching.nearest_reference(own) if own else next(iter(reference_names()), None)
    Explorer(own, experiment or NO_REFERENCE, y, x).show()


def labelled(runs: Groups | Sequence[Run] | Run) -> dict[str, list[Run]]:
    if isinstance(runs, Run | Sequence):
        runs = checked_groups({"Your runs": runs})["Your runs"]
        return {style.ALGORITHM_LABELS.get(shared_setting(runs, "algorithm"), "Own algorithm"): runs}
    return checked_groups(runs)


@contextmanager
def collected_afterwards() -> Iterator[None]:
    """A figure that lives through a collection counts as old, and freeing those scans the whole kernel."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
            gc.collect(0)


class Explorer:
    def __init__(self, own: Groups, experiment: str, y: str = "return", x: str = "steps") -> None:
        experiments = {REFERENCE_SETS[name].title: name for name in reference_names()}
        experiments |= {"Your runs alone": NO_REFERENCE} if own else {}
        if not experiments:
            raise CourseError(f"No reference runs are installed. Pass your own: explore({EXAMPLE}).")
        if experiment not in experiments.values():
            raise unknown_name("reference set", experiment, reference_names())
        smoothing = quantity_named(y).smoothing
        check_clock(x)
        self.own, self.rng, self.paused = own, np.random.default_rng(), False

        quantities = {quantity.label: name for name, quantity in QUANTITIES.items()}
        self.experiment = widgets.Dropdown(options=experiments, value=experiment, description="Experiment")
        self.y = widgets.Dropdown(options=quantities, value=y, description="Show")
        self.x = widgets.Dropdown(options=list(CLOCKS), value=x, description="Against")
        self.band = widgets.Dropdown(options={"A band": True, "Every seed": False}, description="Draw")
        self.smoothing = widgets.IntSlider(
            smoothing, min=1, max=100, description="Smoothing", continuous_update=False
        )
        self.groups = widgets.HBox(layout={"flex_flow": "row wrap"})
        self.seeds = widgets.SelectMultiple(description="Seeds", rows=5, layout={"width": "170px"})
        self.draw_few = widgets.Button(description=f"Draw {SMALL_STUDY_SEEDS} seeds", button_style="primary")
        self.all_seeds = widgets.Button(description="All seeds")
        self.picture = widgets.Image(format="png", layout={"max_width": "100%", "object_fit": "contain"})
        self.remarks, self.tables = widgets.HTML(), widgets.HTML()

        self.experiment.observe(self.open_experiment, "value")
        self.y.observe(self.choose_quantity, "value")
        self.seeds.observe(self.choose_runs, "value")
        for control in (self.x, self.band, self.smoothing):
            control.observe(self.redraw, "value")
        self.draw_few.on_click(self.draw_small_study)
        self.all_seeds.on_click(lambda _: setattr(self.seeds, "value", self.seeds.options))
        self.open_experiment()

    @contextmanager
    def changing_controls(self) -> Iterator[None]:
        """Several controls move, and the figure is drawn once afterwards."""
        self.paused = True
        try:
            yield
        finally:
            self.paused = False

    def open_experiment(self, _change: Any = None) -> None:
        self.reference = reference(self.experiment.value) if self.experiment.value else {}
        fits = not self.reference or matching.same_environment(self.own, self.reference)
        self.own_shown = self.own if fits else {}
        wanted = {
            matching.counterpart(*group, self.reference) for group in self.own_shown.items() if self.reference
        }
        for box in self.groups.children:
            box.close()
        self.groups.children = [
            self.checkbox(label, label in wanted or not wanted) for label in self.reference
        ]
        seeds = sorted({run.seed or 0 for runs in self.reference.values() for run in runs})
        with self.changing_controls():
            self.seeds.options = seeds
            self.seeds.value = seeds
        self.draw_few.disabled = len(seeds) <= SMALL_STUDY_SEEDS
        self.choose_runs()

    def checkbox(self, label: str, ticked: bool) -> widgets.Checkbox:
        layout = {"width": "auto", "margin": "2px 10px"}
        box = widgets.Checkbox(ticked, description=label, indent=False, layout=layout)
        box.observe(self.choose_runs, "value")
        return box

    def choose_quantity(self, _change: Any = None) -> None:
        with self.changing_controls():
            self.smoothing.value = quantity_named(self.y.value).smoothing
        self.redraw()

    def draw_small_study(self, _button: Any = None) -> None:
        drawn = self.rng.choice(self.seeds.options, SMALL_STUDY_SEEDS, replace=False)
        self.seeds.value = sorted(drawn.tolist())

    def chosen_runs(self) -> dict[str, list[Run]]:
        return {
            box.description: runs
            for box in self.groups.children
            if box.value
            and (runs := [run for run in self.reference[box.description] if run.seed in self.seeds.value])
        }

    def view(self) -> View:
        looks = (self.y.value, self.x.value, self.smoothing.value, self.band.value)
        return View(self.chosen_runs(), self.own_shown, group_colours(self.reference), *looks)

    def choose_runs(self, _change: Any = None) -> None:
        if not self.paused:
            self.redraw()
            self.tables.value = TEMPLATES.get_template("explorer_tables.html").render(
                own=table_html(self.own_shown), reference=table_html(self.chosen_runs(), self.view().colours)
            )

    def redraw(self, _change: Any = None) -> None:
        if not self.paused:
            view = self.view()
            with collected_afterwards():
                self.picture.value = view.png()
            remarks = [*view.standing(), *self.small_study_remarks()]
            if self.own and not self.own_shown:
                remarks.append("Your runs are hidden, because they played another environment.")
            self.remarks.value = escape(" ".join(remarks))

    def small_study_remarks(self) -> Iterator[str]:
        chosen = self.chosen_runs()
        if len(chosen) < 2 or len(self.seeds.value) != SMALL_STUDY_SEEDS or self.draw_few.disabled:
            return
        means = {label: np.mean([final_score(run) for run in runs]) for label, runs in chosen.items()}
        scores = {label: np.array([final_score(run) for run in self.reference[label]]) for label in chosen}
        shares = share_ahead(draw_studies(scores, SIMULATED_STUDIES))
        leaders = " and ".join(label for label, mean in means.items() if mean == max(means.values()))
        yield f"Highest mean final score on seeds {', '.join(map(str, self.seeds.value))}: {leaders}."
        wins = ", ".join(f"{label} in {share:.0%}" for label, share in shares.items())
        yield f"Over {SIMULATED_STUDIES:,} such draws it is {wins}."

    def show(self) -> None:
        if get_ipython() is None:
            self.show_without_notebook()
            return
        # The still copy is hidden by a style that only the live controls carry.
        still = f"explorer-still-{uuid4().hex}"
        settings = widgets.VBox(
            [
                widgets.HBox([self.experiment, self.band], layout={"flex_flow": "row wrap"}),
                widgets.HBox([self.y, self.x], layout={"flex_flow": "row wrap"}),
                self.smoothing,
                self.groups,
            ]
        )
        seeds = widgets.VBox([self.draw_few, self.all_seeds])
        controls = widgets.HBox([settings, self.seeds, seeds], layout={"flex_flow": "row wrap"})
        hide_still = widgets.HTML(f"<style>.{still} {{ display: none }}</style>", layout={"height": "0"})
        page = widgets.VBox([controls, self.picture, self.remarks, self.tables, hide_still])
        page.layout.max_width = "980px"
        display(page._repr_mimebundle_() | {"text/plain": "Run this cell to get the controls."}, raw=True)
        copy = TEMPLATES.get_template("explorer_still.html").render(
            name=still,
            png=b64encode(self.picture.value).decode(),
            remarks=self.remarks.value,
            tables=self.tables.value,
        )
        display({"text/html": copy, "text/plain": self.view().source()}, raw=True)

    def show_without_notebook(self) -> None:
        from matplotlib import pyplot

        view = self.view()
        view.draw(pyplot.figure(figsize=FIGURE_INCHES, layout="none"))
        print(*view.standing(), compare(view.own or view.reference), sep="\n")
        pyplot.show()


def table_html(groups: Groups, colours: dict[str, str] | None = None) -> str:
    if not groups:
        return ""
    try:
        table = compare(groups)
    except CourseError as error:  # a run that has only just begun can still be drawn
        return escape(str(error))
    table.colours = colours or table.colours
    return table._repr_html_()
