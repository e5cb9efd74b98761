"""`make odds`: fit War's odds by least squares, and write the weights into war_odds.py.

Requires the `fast` extra. To support other rules, add them to `DOWN_AND_SHORT`, and keep them only
if `make bench ARGS=odds` meets its targets with them.
"""

import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from peace_tui.engine import Deal, Pair, Rules, Side
from peace_tui.engine.games import war_odds
from peace_tui.engine.games.war import War

DOWN_AND_SHORT = [(3, "lose"), (3, "last-card"), (2, "lose"), (1, "lose")]
# Disjoint from the seeds used for evaluation.
SEEDS = range(10**12, 10**12 + 20_000)


def collect_samples(deal):
    """Return a row of model inputs and the game's result for each decided trick but the last."""
    position = War(deal.rules, deal.hands, deal.seed)
    rows = []
    while True:
        trick = position.play()
        if end := position.end:
            break
        if trick.winner:
            rows.append(
                position.card_tracker.compute_inputs(trick.decks, face_down_counts=Pair(0, 0))
            )
    centered_result = 0.5 if end.winner is Side.PLAYER else -0.5
    return np.array([(*row, centered_result) for row in rows])


def fit_weights(down_and_short, seeds=SEEDS):
    down, short = down_and_short
    rules = Rules(mode="war", down=down, short=short)
    sample_matrices = (collect_samples(Deal.shuffled(rules, seed)) for seed in seeds)
    # Least squares needs only the Gram matrix, so no game's samples are retained.
    gram_matrix = sum(rows.T @ rows for rows in sample_matrices)
    # The last column is the regression target.
    weights = np.linalg.solve(gram_matrix[:-1, :-1], gram_matrix[:-1, -1])
    return tuple(weights.round(3).tolist())


def write_weights(all_weights):
    entries = "".join(
        f'    ({down}, "{short}"): {rule_weights},\n'
        for (down, short), rule_weights in zip(DOWN_AND_SHORT, all_weights, strict=True)
    )
    path = Path(war_odds.__file__)
    source = re.sub(r"(?ms)^WEIGHTS = {.*?^}", f"WEIGHTS = {{\n{entries}}}", path.read_text())
    path.write_text(source)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        write_weights(list(pool.map(fit_weights, DOWN_AND_SHORT)))
