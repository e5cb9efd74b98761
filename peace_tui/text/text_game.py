"""Games played on stdin and stdout, as plain text for a person or JSON lines for a program."""

import asyncio
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial

from peace_tui.arguments import CommandParser
from peace_tui.engine import Card, End, Led, Mode, Side, View
from peace_tui.engine.cards import format_cards
from peace_tui.engine.deal import is_dealt_from_seed
from peace_tui.engine.dealers.advice import compute_hint
from peace_tui.engine.events import Event
from peace_tui.engine.habits import find_costliest_habit
from peace_tui.engine.record import Record
from peace_tui.engine.review import GameAnalysis, analyze_game
from peace_tui.errors import CommandError, InputError, WarningCallback, quote_truncated
from peace_tui.files import hands, jsonlines
from peace_tui.files.challenge import encode_challenge
from peace_tui.files.source import read_stdin_line
from peace_tui.formatting import coaching, narration
from peace_tui.formatting.phrases import PLAY_AGAIN_PROMPT, pluralize
from peace_tui.formatting.share_text import format_margin, format_par_comparison
from peace_tui.options import format_seed_command
from peace_tui.play.daily_result import format_daily_result
from peace_tui.play.game_requests import GameRequest, PuzzleRequest
from peace_tui.play.local_controller import UNSAVED_ATTEMPT_NOTICE
from peace_tui.play.skill_stats import load_recent_skill_scores
from peace_tui.play.user_session import UserSession
from peace_tui.play.write_queue import RETRY_DELAY_SECONDS, WriteQueue

_YES_NO_ANSWERS = {"y": True, "yes": True, "n": False, "no": False, "q": False, "quit": False}


def add_text_options(parser: CommandParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one game's events as JSON lines")
    parser.add_argument("--review", action="store_true", help="after a Duel, review your choices")


def run_text_games(
    request: GameRequest | None,
    options: Namespace,
    session: UserSession,
    on_warning: WarningCallback,
    ssh_command: str = "",
) -> None:
    """Play `request` (default: Peace), then each further game that the player asks for.

    `ssh_command` is the command that a visitor connected with, such as `ssh HOST text`, or empty
    for a local game. `on_warning` is called when a game could not be loaded or saved.
    """
    request = request or Mode.PEACE
    write_queue = session.write_queue
    game_class = _JsonGame if options.json else _PlainTextGame
    while request:
        text_game = game_class(session, request, options.review, ssh_command)
        if session.history.damaged_game_ids:
            on_warning(session.format_damage_notice())
        if ssh_command and text_game.controller.is_first_attempt:
            # A move is printed only after it is saved, so that it cannot be tried and then redone.
            write_queue.on_error_change = partial(_wait_until_saved, write_queue, on_warning)
            _wait_until_saved(write_queue, on_warning)
        request = text_game.play()
        if write_queue.error_message:
            on_warning(f"not saved: {write_queue.error_message}")


def _wait_until_saved(write_queue: WriteQueue, on_warning: WarningCallback) -> None:
    """Block until `write_queue` has no pending write, and report any wait to `on_warning`."""
    if write_queue.error_message:
        on_warning(UNSAVED_ATTEMPT_NOTICE.format(error_message=write_queue.error_message))
    while write_queue.error_message:
        time.sleep(RETRY_DELAY_SECONDS)
        write_queue.flush()


class _TextGame:
    """The state and logic of one game that plain-text and JSON output share."""

    def __init__(
        self, session: UserSession, request: GameRequest, should_review: bool, ssh_command: str
    ) -> None:
        self.session = session
        self.controller = session.open_text_game(request)
        self.controller.listener = self
        self.game = self.controller.engine_game
        self.has_choices = self.controller.game.has_choices
        self.is_seed_given = isinstance(request, Record)
        self.should_review = should_review
        self.ssh_command = ssh_command
        if should_review and not self.has_choices:
            raise InputError(f"--review requires a Duel, got mode {self.game.deal.rules.mode}")

    def on_game_reset(self) -> None:
        """Abort: the controller reloaded the game, and printed output cannot be retracted."""
        raise CommandError("another process has made moves in this game; run the command again")

    def on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            self._print_event(event)

    def play(self) -> GameRequest | None:
        """Play one game, and return the request for the next game, or None to stop."""
        raise NotImplementedError

    def _print_event(self, event: Event) -> None:
        raise NotImplementedError

    def play_interactively(self, choose_card: Callable[[View], Card | None]) -> None:
        """Print the plays already in the record (except for a puzzle), then play to the end.

        `choose_card` returns None to leave the game unfinished.
        """
        if not self.controller.puzzle:
            self.controller.game.record.replay(self._print_event)
        self.controller.play_to_end(choose_card)

    @property
    def is_practice(self) -> bool:
        """Whether the game is unranked. Without a history file, every game is unranked."""
        return self.controller.is_practice or not self.session.is_persistent

    @property
    def seed(self) -> int | None:
        """The seed, or None if the hands were not dealt from it and showing it would mislead."""
        return self.game.deal.seed if is_dealt_from_seed(self.game.deal) else None

    @property
    def challenge_code(self) -> str | None:
        """The code, or None without a seed. A daily deal has none, so nobody can rehearse it."""
        if self.seed is None or self.controller.game.day:
            return None
        return encode_challenge(self.game.deal, self.controller.margin)

    @property
    def daily_result(self) -> str:
        """The shareable result, or "" unless this is a finished daily deal."""
        return format_daily_result(
            self.controller.game, self.ssh_command or "peace", is_ascii_only=True
        )

    def analyze_plays(self) -> GameAnalysis:
        puzzle = self.controller.puzzle
        start_play_index = len(puzzle.record.plays) if puzzle else 0
        return analyze_game(
            self.controller.game.record, Side.PLAYER, start_play_index=start_play_index
        )


class _PlainTextGame(_TextGame):
    def play(self) -> GameRequest | None:
        self._print_intro()
        if self.has_choices:
            self.play_interactively(self._prompt_for_card)
        else:
            self.game.subscribe(self._print_event)
            self.game.finish()
        if not self.game.end:
            self._print_unfinished()
        elif self.has_choices:
            self._print_game_over()
        if self.controller.target:
            return None
        if self.has_choices and self.seed is not None:
            command_prefix = self.ssh_command or "peace text --mode"
            command = format_seed_command(self.game.deal.rules, self.seed, command_prefix)
            print(f"To play this deal again: {command}")
        return self._prompt_for_next_game() if self.game.end else None

    def _print_intro(self) -> None:
        controller = self.controller
        print(narration.format_game_intro(self.game.deal))
        if controller.puzzle:
            print(narration.format_puzzle_intro(controller.puzzle, self.game.view(None)))
        elif controller.target:
            margin, day = controller.target
            print(narration.format_target_score(margin, day, self._format_attempt_status()))

    def _format_attempt_status(self) -> str:
        if self.is_practice:
            return "This try is practice."
        if self.controller.is_hinted:
            return "This is your first try, but you took a hint, so a win will not count."
        return "This is your first try, and it counts."

    def _print_event(self, event: Event) -> None:
        print(narration.format_event(self.game, event))

    def _prompt_for_card(self, view: View) -> Card | None:
        dealer_hand = self.game.view(Side.DEALER).hand if self.controller.puzzle else ()
        question = narration.format_move_prompt(view, dealer_hand)
        while True:
            answer = _read_answer(question)
            if answer is None or answer.lower() == "quit":
                return None
            card = hands.parse_card_in_hand(answer, view.legal)
            if card:
                return card
            if answer.lower() == "hint":
                self._offer_hint(view)
            elif answer:
                print(
                    f"{quote_truncated(answer)} is not in your hand. "
                    "Type a card, or 'hint', or 'quit'."
                )

    def _offer_hint(self, view: View) -> None:
        can_skip_confirmation = self.controller.is_practice or self.controller.is_hinted
        question = "After a hint, a win will not count. Take it? (y/n)"
        if can_skip_confirmation or _ask_confirmation(question):
            self.controller.record_hint()
            hint = compute_hint(view)
            print(coaching.format_hint(hint))
            if hint.explanation:
                print(coaching.format_explanation(hint.explanation))

    def _print_unfinished(self) -> None:
        stored_game = self.controller.game
        is_challenge = stored_game.target and not stored_game.day
        is_saved = self.session.is_persistent and not self.session.write_queue.error_message
        if is_saved and (stored_game.is_ranked or is_challenge):
            print("You left the game unfinished. It resumes next time.")
        else:
            print("You left the game unfinished.")

    def _print_game_over(self) -> None:
        if self.should_review:
            self._print_review()
        daily_result = self.daily_result
        if daily_result:
            print(daily_result)
            print(f"Your streak is {pluralize(self.session.progress.get_daily_streak(), 'day')}.")
        elif self.controller.target:
            print(_format_challenge_result(self.controller.margin, self.controller.target.margin))
        if self.challenge_code:
            command = f"{self.ssh_command or 'peace'} --challenge {self.challenge_code}"
            print(f"To challenge a friend to this deal: {command}")

    def _print_review(self) -> None:
        analysis = self.analyze_plays()
        print(*coaching.format_review_lines(analysis.notable_mistakes), sep="\n")
        if not self.controller.puzzle:
            print(coaching.format_skill_score(analysis.skill_score.cards_lost))
            recent_scores = asyncio.run(
                load_recent_skill_scores(self.session.history, self.session.write_queue)
            )
            habit_cost = find_costliest_habit(recent_scores)
            if habit_cost:
                print(coaching.format_habit(habit_cost, len(recent_scores)))
        print()

    def _prompt_for_next_game(self) -> GameRequest | None:
        puzzle = self.controller.puzzle
        if not puzzle:
            return self.game.deal.rules if _ask_confirmation(PLAY_AGAIN_PROMPT) else None
        if self.controller.is_solved:
            puzzle_number = self.session.progress.get_next_puzzle_number(after_number=puzzle.number)
            question = f"Solved! Go on to puzzle {puzzle_number}? (y/n)"
        else:
            puzzle_number = puzzle.number
            question = "Not solved. Try it again? (y/n)"
        return PuzzleRequest(puzzle_number) if _ask_confirmation(question) else None


class _JsonGame(_TextGame):
    def play(self) -> None:
        deal = self.game.deal
        if self.has_choices:
            seed = self.seed if self.is_seed_given else None
            print(jsonlines.encode_event_for_seat(deal, seed, self._get_deal_fields()))
            self.play_interactively(self._prompt_for_card)
        else:
            # A game without choices needs no hidden cards, so its events include face-down cards.
            print(jsonlines.encode_event(deal))
            self.game.subscribe(_print_unredacted_event)
            self.game.finish()

    def _print_event(self, event: Event) -> None:
        if isinstance(event, End):
            print(jsonlines.encode_event_for_seat(event, self.seed, self._get_end_fields()))
        elif not isinstance(event, Led):
            print(jsonlines.encode_event_for_seat(event, self.seed))

    def _prompt_for_card(self, view: View) -> Card:
        answer = _read_answer(jsonlines.encode_event_for_seat(view, None))
        if answer is None:
            error_prefix = "the input ended before"
        else:
            card = hands.parse_card_in_hand(answer, view.legal, allow_rank_only=False)
            if card:
                return card
            error_prefix = f"{quote_truncated(answer)} is not"
        hand = format_cards(view.hand)
        raise InputError(f"trick {view.tricks + 1}: {error_prefix} a card from the hand {hand}")

    def _get_deal_fields(self) -> dict[str, object]:
        controller = self.controller
        if controller.puzzle:
            return {"puzzle": jsonlines.get_puzzle_fields(controller.puzzle, self.game)}
        if not controller.target:
            return {}
        par, day = controller.target
        if not day:
            return {"par": par}
        return {"daily": day.isoformat(), "par": par, "practice": self.is_practice}

    def _get_end_fields(self) -> dict[str, object]:
        fields: dict[str, object] = {}
        daily_result = self.daily_result
        if self.challenge_code or daily_result:
            fields["challenge"] = self.challenge_code
        if daily_result:
            fields["share"] = daily_result
        if self.controller.puzzle:
            fields["solved"] = self.controller.is_solved
        if self.should_review:
            analysis = self.analyze_plays()
            habit_cost = find_costliest_habit([analysis.skill_score], min_game_count=1)
            fields["review"] = [
                coaching.serialize_mistake(mistake) for mistake in analysis.notable_mistakes
            ]
            fields["given_away"] = analysis.skill_score.cards_lost
            fields["habit"] = coaching.HABIT_DESCRIPTIONS[habit_cost.habit] if habit_cost else None
        return fields


def _format_challenge_result(margin: int, friend_margin: int) -> str:
    scores = (
        f"Your margin is {format_margin(margin)}, and your friend's {format_margin(friend_margin)}"
    )
    if margin < friend_margin:
        return f"{scores}: you fell {friend_margin - margin} short."
    return f"{scores}: you {format_par_comparison(margin, friend_margin)}."


def _print_unredacted_event(event: Event) -> None:
    assert not isinstance(event, Led)
    print(jsonlines.encode_event(event))


def _ask_confirmation(question: str) -> bool:
    """Repeat `question` until the answer is yes or no. End of input counts as no."""
    while True:
        answer = _read_answer(question)
        if answer is None:
            return False
        normalized_answer = "".join(answer.lower().split())
        if normalized_answer in _YES_NO_ANSWERS:
            return _YES_NO_ANSWERS[normalized_answer]


def _read_answer(question: str) -> str | None:
    """Print `question` and return the next line of input, or None at end of input."""
    print(question, flush=True)
    return read_stdin_line()
