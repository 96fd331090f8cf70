"""The line beside the headline: what state the run is in, and what to do if it goes badly."""

from dataclasses import replace

from histolearn.learners.common.advice import (
    Move,
    describe_collapse,
    moves_against_collapse,
    moves_against_error,
)
from histolearn.learners.common.settings import Number, phrases
from histolearn_app.figures.words import PLAIN_NAMES, Span, span
from histolearn_app.state.linked import key_of
from histolearn_app.state.store import Store
from histolearn_app.training.frame import Frame, RunState
from histolearn_app.training.trainer import Trainer

# At full rank the error rises before it falls, so a running fit is not judged earlier.
_PATIENCE = 50


def advice(store: Store) -> Span:
    """A warning if one is due, and the state of the run unless that goes without saying."""
    state = store.progress
    if state is None:
        return span(Trainer.waiting_for(), "note")
    if state.frame is None:
        return span(state.message, "warning" if state.phase == "failed" else "note")
    if warning := _warning(store, state, state.frame):
        is_paused = not store.playing and state.phase != "finished"
        return span(f"Paused. {warning}" if is_paused else warning, "warning")
    return span(_state_of_run(store, state, state.frame), "aside")


def _warning(store: Store, state: RunState, frame: Frame) -> str:
    split, model = frame.split, frame.model
    if frame.iteration < state.history[-1].iteration or state.pending:
        # What followed may have mended it, so there is nothing to advise.
        return describe_collapse(model) if frame.step.collapsed else ""
    if frame.step.collapsed:
        return f"{describe_collapse(model)} {_remedy(store, moves_against_collapse(model))}".strip()
    is_judged = state.phase == "finished" or frame.iteration - state.segments[-1].start >= _PATIENCE
    if is_judged and _is_behind(frame) and not split.is_within_noise(frame.reading):
        plain = PLAIN_NAMES[split.plain]
        remedy = _remedy(store, moves_against_error(model, split.most_components))
        return f"The learned metric is worse than {plain} here. {remedy}".strip()
    return ""


def _remedy(store: Store, moves: list[Move]) -> str:
    """Name only the controls that are on screen."""
    if store.lesson:  # its text says what to do, and a poor result may be its point
        return ""
    offered = [move for move in moves if store.offers(key_of(move.setting))]
    if not offered:
        return "Study tries the other methods." if not moves and _has_tabs(store) else ""
    steps = " and ".join(move.for_a_slider() for move in offered)
    if store.learner.resumes and not any(move.setting.restarts for move in offered):
        steps += ", then press Reset and Play"
    elif not store.playing:
        steps += ", then press Play"
    return f"{steps[0].upper()}{steps[1:]}."


def _state_of_run(store: Store, state: RunState, frame: Frame) -> str:
    model, last = frame.model, state.history[-1].iteration
    if not model.iterates:
        return f"{model.label} is solved in one step, so this is its result, with no curve to show."
    if state.is_only_shown:
        return "This model is finished. Moving a slider trains a new one."
    if state.phase == "finished":
        return f"Training has finished. {_effect_of_sliders(store, state)}".strip()
    if frame.iteration < last:
        if store.playing:
            return f"Replaying the run, which has reached iteration {last}."
        branch = " A moved slider drops that." if state.can_go_on and _sliders(store) else ""
        return f"Paused at iteration {frame.iteration}. Play replays the rest, to {last}.{branch}"
    if not store.playing and frame.iteration == 0 and frame.began_trained:
        return "This model is already trained. Press Play to train it further."
    if not store.playing:
        where = f"iteration {frame.iteration}" if frame.iteration else "the start"
        return f"Paused at {where}. Press Play to train, or Step for one iteration."
    if state.pending:
        return "Replaying the slider changes that were recorded."
    if _is_behind(frame) and frame.iteration < _PATIENCE:
        return f"Still behind {PLAIN_NAMES[frame.split.plain]}. That is usual early in training."
    if model.resumes and _sliders(store):
        return "Drag a slider while it trains, and watch every panel respond."
    return f"Training. {_effect_of_sliders(store, state)}".strip()


def _effect_of_sliders(store: Store, state: RunState) -> str:
    sliders = _sliders(store)
    bending = [slider.symbol for slider in sliders if state.can_go_on and not slider.restarts]
    if not bending:
        return "Moving a slider starts it again." if sliders and store.playing else ""
    *others, last = bending
    symbols = f"{', '.join(others)} or {last}" if others else last
    play = "" if store.playing else ", press Play,"
    return f"Move {symbols}{play} and it goes on from here."


def _sliders(store: Store) -> list[Number]:
    return [
        setting
        for setting in store.learner.settings
        if isinstance(setting, Number)
        and store.offers(key_of(setting))
        and not setting.why_idle(store.params)
    ]


def _has_tabs(store: Store) -> bool:
    return not {"tabs", "header"} & set(store.hide)


def _is_behind(frame: Frame) -> bool:
    return frame.reading.test_error > frame.split.baselines[frame.split.plain].test_error


def pin_summary(store: Store) -> str:
    """The pinned run's result, and how its settings differ from the present ones."""
    then, now, last = store.pinned.recipe, store.recipe(), store.pinned.history[-1]
    unlike = []
    if then.source != now.source:
        unlike.append(store.pinned.data_name)
    if then.seed != now.seed:
        unlike.append(f"seed {then.seed}")
    if then.method != now.method:
        unlike.append(then.kind.label)
    shared = tuple(setting for setting in then.kind.settings if setting.name in now.params)
    shown = replace(now, params=store.shown_params)
    used = shown.params_for(store.split) if store.split else shown.params
    unlike += phrases(shared, then.params, unlike=used)
    result = f"Pinned: {last.test_error:.1f} % at iteration {last.iteration}"
    if unlike:
        return f"{result}, with {', '.join(unlike)}."
    return f"{result}. Change a setting, then Reset and Play."
