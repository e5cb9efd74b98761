"""A Duel bot that plays like `steady`, with extra behaviors given as NAME=VALUE arguments.

`start`, `end` and `trickN` are Python code to execute at that point. `log` is a file to append the
received events to. `pid_directory` makes the bot fork descendants and record their PIDs there.
"""

import json
import os
import sys
import time

RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
behaviors = dict(argument.partition("=")[::2] for argument in sys.argv[1:])


def get_rank(card):
    return RANKS.index(card[:-1])


def choose_steady_card(hand, led, limbo):
    if not led:
        return hand[-1 if limbo else 0]
    winning_cards = [card for card in hand if get_rank(card) > get_rank(led)]
    tying_cards = [card for card in hand if get_rank(card) == get_rank(led)]
    return (winning_cards or tying_cards or hand)[0]


def spawn_descendants(pid_directory):
    """Fork a child, an orphan, and an orphan in a new session. All inherit the bot's pipes."""
    for depth, has_new_session in ((1, False), (2, False), (2, True)):
        if not os.fork():
            if has_new_session:
                os.setsid()
            if depth == 2 and os.fork():
                os._exit(0)
            os.mkdir(f"{pid_directory}/{os.getpid()}")  # noqa: PTH102 - pathlib is slow to import
            time.sleep(600)
            os._exit(0)
    os.mkdir(f"{pid_directory}/{os.getpid()}")  # noqa: PTH102


def main():
    if "pid_directory" in behaviors:
        spawn_descendants(behaviors["pid_directory"])
    exec(behaviors.get("start", ""))
    limbo, events = 0, []
    for line in sys.stdin:
        event = json.loads(line)
        events.append(event)
        limbo = event.get("limbo", limbo)
        if event["event"] == "turn":
            exec(behaviors.get(f"trick{event['number']}", ""))
            print(choose_steady_card(event["hand"], event["led"], limbo), flush=True)
    if "log" in behaviors:
        with open(behaviors["log"], "a") as log:  # noqa: PTH123
            print(
                json.dumps({"events": events, "argv": sys.argv, "env": dict(os.environ)}), file=log
            )
    exec(behaviors.get("end", ""))


if __name__ == "__main__":
    main()
