"""What the docs name exists: commands and their options, routes, settings, make targets, pages and headings."""

import json
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

from typer.main import get_command

from fanlight.cli.main import app
from fanlight.shared.settings import Settings

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
SETTINGS = {f"FANLIGHT_{name.upper()}" for name in Settings.model_fields}
COMMANDS = get_command(app)
ROUTES = json.loads((ROOT / "openapi" / "fanlight.json").read_bytes())["paths"]

_BLOCK = re.compile(r"^```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)


def prose(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def code(page):
    """Each line of the page's blocks, and each span in its prose."""
    blocks = "".join(_BLOCK.findall(page.read_text(encoding="utf-8")))
    return blocks.replace("\\\n", " ").splitlines() + re.findall(r"`([^`]+)`", prose(page))


def named(pattern):
    """What the pattern finds in the code of all pages, each with its page's name."""
    found = [(page.name, match) for page in PAGES for line in code(page) for match in re.findall(pattern, line)]
    assert found
    return found


def in_files(pattern, glob):
    return {match for path in ROOT.glob(glob) for match in re.findall(pattern, path.read_text(encoding="utf-8"))}


def is_command(line):
    command, words = COMMANDS, shlex.split(re.sub(r"[][()]", "", line), comments=True)
    while hasattr(command, "commands") and words and re.fullmatch("[a-z]+", words[0]):
        if (command := command.commands.get(words.pop(0))) is None:
            return False
    options = {"--help"} | {name for option in command.params for name in option.opts + option.secondary_opts}
    return {word for word in words if word.startswith("--")} <= options


def examples(command, name):
    """For each command under this one, its full name and the example in its help."""
    if not hasattr(command, "commands"):
        yield name, command.help.partition("Example: ")[2]
    for word, inner in getattr(command, "commands", {}).items():
        yield from examples(inner, f"{name} {word}")


def is_route(method, path):
    """With a method, `path` ends a route, as `GET /queue` does. Without one, it begins a route."""
    given = re.sub(r"\{\w+\}", "{}", path).strip("/").split("/")
    for route, methods in ROUTES.items():
        parts = re.sub(r"\{\w+\}", "{}", route).strip("/").split("/")
        parts = parts[-len(given) :] if method else parts[: len(given)]
        fits = len(parts) == len(given) and all(part in (word, "{}") for part, word in zip(parts, given, strict=True))
        # Otherwise any one word would pass for the id at a route's end.
        if fits and parts[0] == given[0] and method.lower() in ("", *methods):
            return True
    return False


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose(page))


def anchors(page):
    titles = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_each_command_and_option_exists():
    assert [(page, line) for page, line in named(r"(?:^|[ (/])fanlight ([a-z-].*)") if not is_command(line)] == []


def test_each_commands_help_has_a_true_example():
    found = dict(examples(COMMANDS, "fanlight"))
    assert [name for name, example in found.items() if not example.startswith(name)] == []
    assert [example for example in found.values() if not is_command(example.removeprefix("fanlight "))] == []


def test_each_route_exists():
    routes = named(r"\b(GET|POST|PUT|PATCH|DELETE) (/[^\s?,]+)") + named(r'()(/v1/[^\s?"]+)')
    assert [(page, route) for page, route in routes if not is_route(*route)] == []


def test_the_variables_are_the_settings_and_those_that_the_stack_the_client_and_the_tests_read():
    variable = r"FANLIGHT_[A-Z0-9_]+"
    read = in_files(variable, "docker-compose.yml") | in_files(variable, "services/fanlight/cli/client/*.py")
    documented = {name for _, name in named(variable)}
    assert documented - SETTINGS - read - in_files("FANLIGHT_TEST_[A-Z_]+", "tests/**/*.py") == set()
    assert SETTINGS - documented == set()


def test_each_make_target_and_python_module_exists():
    targets = in_files(r"(?m)^(\w+):", "Makefile")
    assert [(page, target) for page, target in named(r"^make (\w+)") if target not in targets] == []
    assert [(page, module) for page, module in named(r"python -m ([\w.]+)") if not find_spec(module)] == []


def test_each_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in links(page):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_readme_leads_to_each_page():
    assert set(PAGES) - {ROOT / path for path, _ in links(README)} == {README}
