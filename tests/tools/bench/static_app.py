"""The CPU baseline: War written the conventional way, with Static panes and a RichLog."""

from typing import ClassVar

from textual.app import App
from textual.containers import Horizontal
from textual.widgets import Footer, RichLog, Static

from peace_tui.engine import Deal, Game, Rules, Side


class StaticWar(App):
    CSS = """
    Horizontal { height: 11; }
    Horizontal Static { width: 1fr; height: 100%; border: round green; text-align: center; }
    RichLog { border: round green; }
    """
    BINDINGS: ClassVar = [("space", "play", "Play"), ("q", "quit", "Quit")]
    game = Game(Deal.shuffled(Rules(mode="war"), 1))

    def compose(self):
        yield Static(id="top")
        yield Horizontal(Static(id="player"), Static(id="dealer"))
        yield Static(id="score")
        yield RichLog()
        yield Footer()

    def action_play(self):
        trick = self.game.play()
        for side in Side:
            card = trick.cards.of(side)
            rows = [f"{card!s:<11}", *[" " * 11] * 5, f"{card!s:>11}"]
            color = "red" if card.suit in (1, 2) else "black"
            face = "\n".join(f"[{color} on white]{row}[/]" for row in rows)
            self.query_one(f"#{side}", Static).update(f"{face}\ndeck {trick.score.of(side)}")
        self.query_one("#top", Static).update(f"Trick {trick.number}")
        self.query_one("#score", Static).update("█" * trick.score.player + "░" * trick.score.dealer)
        self.query_one(RichLog).write(f"{trick.number} {trick.cards.player} {trick.cards.dealer}")


StaticWar().run()
