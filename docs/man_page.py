"""A Hatch build hook that generates the man page from the argument parser."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

EXIT_STATUS = {
    "0": "Success.",
    "1": "A failed check or a runtime error.",
    "2": "Invalid usage or input.",
    "130": "Stopped by ctrl+c, outside the full-screen game and the server.",
}
ENVIRONMENT = {
    "PEACE_HOME": "The data directory, for saved games and server data.",
    "NO_COLOR": "Disable color.",
}


def build_man_page(version, summary):
    from argparse_manpage.manpage import Manpage

    from peace_tui.arguments import GAME_ALIASES
    from peace_tui.cli.completion import build_full_parser

    os.environ["COLUMNS"] = "1000"  # Leave line wrapping to man.
    parser = build_full_parser()
    parser.epilog = None  # The epilog lists the commands, which get their own section.
    page = Manpage(parser, format="single-commands-section")
    page.source, page.manual, page.description = f"peace {version}", "User Commands", summary
    usage_lines = (line.split(maxsplit=1) for line in parser.usage.splitlines())
    page.add_section(
        "synopsis", "=", "\n.br\n".join(f".B {name}\n{rest}" for name, rest in usage_lines)
    )
    games = {word: f"The same as {' '.join(options)}." for word, options in GAME_ALIASES.items()}
    for heading, terms in [
        ("games", games),
        ("exit status", EXIT_STATUS),
        ("environment", ENVIRONMENT),
    ]:
        entries = (f".TP\n.B {term}\n{page.format_text(text)}" for term, text in terms.items())
        page.add_section(heading, "=", "\n".join(entries))
    # Disable hyphenation, which would split options. Escape ', which starts a roff request.
    text = str(page).replace(".SH NAME", ".nh\n.ad l\n.SH NAME", 1)
    return text.replace("'", r"\(aq").replace("^", r"\(ha")


class ManPageHook(BuildHookInterface):
    def dependencies(self):
        """Return the build's requirements. Building the parser imports every command module."""
        unused_prefixes = ("asyncssh", "cryptography", "textual")
        return [
            requirement
            for requirement in self.metadata.core.dependencies
            if not requirement.startswith(unused_prefixes)
        ]

    def initialize(self, version, build_data):
        self._output_directory = TemporaryDirectory()
        if version == "editable":
            return  # An editable install's page would go stale.
        sys.path.insert(0, self.root)
        file = Path(self._output_directory.name, "peace.1")
        page = build_man_page(self.metadata.version, self.metadata.core.description)
        file.write_bytes(page.encode())
        build_data["shared_data"][str(file)] = "share/man/man1/peace.1"

    def finalize(self, version, build_data, artifact_path):
        self._output_directory.cleanup()
