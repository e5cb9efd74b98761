"""The baseline for start-up: a Textual app that draws one word."""

from textual.app import App
from textual.screen import Screen


class OneWordScreen(Screen):
    def render(self):
        return "Quit"


class EmptyApp(App):
    def get_default_screen(self):
        return OneWordScreen()


EmptyApp().run()
