"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from cuaderno.cli.flags.wildcards import OnePath, expand_each
from cuaderno.language import LANGUAGES

Decorator = Callable[[Any], Any]

PATH = OnePath(path_type=Path, readable=False)  # the library says better than Click why a file cannot be read
MANY_PATHS: dict[str, Any] = {"type": PATH, "callback": expand_each}
COUNT = click.IntRange(min=1)
NGRAM_ORDER = click.IntRange(1, 5)
DEFAULT_NGRAM_ORDER = 2


def together(*decorators: Decorator) -> Decorator:
    """One decorator that does what these would, written one above another."""

    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


lang_option = click.option("--lang", type=click.Choice(LANGUAGES), help="The labels' language. [default: the locale's]")
output_options = together(click.option("--json", "as_json", is_flag=True, help="Write JSON."), lang_option)
seed_option = click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Repeats a run.")
chat_option = click.option("--chat/--raw", default=False, help="Use the model's chat template. [default: raw]")
special_tokens_option = click.option(
    "--special-tokens", is_flag=True, help="The text has its chat template already: <|end|> and the like are tokens."
)
system_option = click.option("--system", metavar="TEXT", help="A system message, for a chat template.")
prompt_options = together(
    click.option("--chat/--raw", default=None, help="Use the model's chat template. [default: if it has one]"),
    system_option,
    special_tokens_option,
)
exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Notes to leave out: a name, a path, or a pattern such as '*.pdf'. May be repeated.",
)
notes_alias_option = click.option("--notes", "--note", "notes", type=PATH, help="NOTE, as `ask` takes it.")
checker_option = click.option("--checker", type=click.Choice(["entailment", "overlap"]), help="[default: entailment]")
judge_option = click.option(
    "--judge", metavar="NAME", help="A model that reads the evidence and decides: anything that --model takes."
)
