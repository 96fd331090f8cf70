"""Which candidate auto-tune chose, and why, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from histolearn_app.training.tuning import SearchEntry

SETTINGS = {
    "n_components": "r",
    "mu": "μ",
    "beta": "β",
    "lam": "λ",
    "power": "power",
    "blend": "blend",
    "iterations": "iterations",
}
KEY = (
    "Each candidate is tried on training rows that were set aside. Its score is its error with "
    "close calls counted in part, which is steadier; lower is better. Power: what the counts are "
    "raised to. Blend: plain χ²'s share of the distance."
)


def describe(candidate: SearchEntry) -> str:
    if candidate["blend"] == 1:
        return f"plain χ², at power {candidate['power']:g}"
    return ", ".join(f"{label} = {candidate[name]:.3g}" for name, label in SETTINGS.items())


def chosen_index(candidates: Sequence[SearchEntry], best: Mapping[str, Any]) -> int:
    """The last of the candidates with the chosen settings, as earlier ones were first trials."""
    return max(
        index
        for index, candidate in enumerate(candidates)
        if all(candidate[name] == best[name] for name in SETTINGS)
    )


def lowest_index(candidates: Sequence[SearchEntry], chosen: int) -> int:
    """The candidate with the lowest error; the chosen one in a tie."""
    return min(range(len(candidates)), key=lambda i: (candidates[i]["error"], i != chosen))


def why_chosen(candidates: Sequence[SearchEntry], chosen: int) -> str:
    lowest = lowest_index(candidates, chosen)
    winner, rival = candidates[chosen], candidates[lowest]
    if lowest == chosen:
        return f"No. {chosen + 1} won, and no other made fewer errors."
    if rival["loss"] > winner["loss"]:
        scores = f"{rival['loss']:.1f} against {winner['loss']:.1f}"
        why = f"had more close calls, and so a worse score ({scores})"
    elif rival["round"] == winner["round"]:
        why = "so small a lead can be luck, and then the usual setting stands"
    elif winner["blend"] == 1:
        why = "the finalists did not beat both plain χ² and guessing by more than luck could"
    elif rival["blend"] == 1:
        why = "learned maps get a head start, as they will gain from training on all the rows"
    else:
        why = "it was a first trial, and the choice is made in the last round, on two runs each"
    return (
        f"No. {chosen + 1} won. No. {lowest + 1} made fewer errors ({rival['error']:.1f} against "
        f"{winner['error']:.1f} %), but {why}."
    )
