"""The dashboard's error on the sets that have settings of their own.

Run with `python -m tests.benchmarks.presets`. It needs HISTOLEARN_DATA.
"""

import numpy as np

from histolearn_app.state.store import Store
from histolearn_app.training.split import shared_split

SEEDS = range(10)


def main():
    for name in "digit-words", "dslr", "webcam", "amazon", "caltech":
        store, errors, wins = Store(dataset=name), [], 0
        store.set_params(store.preset)
        for store.seed in SEEDS:
            split = shared_split(name, store.seed)
            *_, reading = split.measure(store.recipe().learner(split))
            errors.append((split.baselines[split.plain].test_error, reading.test_error))
            wins += errors[-1][1] < errors[-1][0] and not split.is_within_noise(reading)
        plain, learned = np.mean(errors, axis=0)
        print(f"{name:11} plain χ² {plain:.1f} %, CDML {learned:.1f} %, {wins} clear wins")


if __name__ == "__main__":
    main()
