"""What every explorer must do. They are found, not listed.

The replies are those that the build stores, so after a build little is simulated here.
"""

import json
import re
import shlex
from pathlib import Path

import pytest

from labkit import cli
from labkit.explorers import catalogue, frame
from labkit.plots import svg
from publish import replies

GUIDE = Path(__file__).parents[2] / "book/reference/writing-explorers.md"

# The only single changes that may give a reason in place of a result, and a word of each reason.
REFUSED = {
    "workbench": {
        '{"algorithm": "nvls"}': "NVSwitch",
        '{"algorithm": "nvls-tree"}': "2 or more nodes",
        '{"algorithm": "sharp"}': "2 or more nodes",
        '{"algorithm": "pat"}': "does not do allreduce",
    }
}
NOT_FOR_READERS = re.compile(
    r"(?<![\d.,]) 1 (links|lanes|nodes|ranks|GPUs|NICs|drops|channels|hops|bytes|\w+ frames)\b"
    r"|\w+Error\b|Traceback|pydantic|Input should|\b(nan|inf|None)\b|np\.\w+\(|[{}]"
)


def stored(name):
    return [(values, replies.load(name, at)) for at, values in enumerate(replies.settings(name))]


@pytest.mark.parametrize("name", catalogue.names())
def test_it_is_named_for_its_module_and_asks_a_question(name):
    explorer = catalogue.find(name)
    assert explorer.name == name
    assert explorer.title.endswith("?")
    assert not {"name", "theme"} & {control.name for control in explorer.controls}


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue.names())
def test_every_try_and_single_change_gives_a_result_in_the_readers_words(name):
    every = stored(name)
    refused = {json.dumps(v): reply["error"] for v, reply in every if reply["state"] == "error"}
    assert refused.keys() == REFUSED.get(name, {}).keys(), refused
    assert all(word in refused[values] for values, word in REFUSED.get(name, {}).items())
    for values, reply in every:
        said = [reply.get(key, "") for key in ("error", "headline", "explanation")]
        assert not NOT_FOR_READERS.search(" ".join(["", *said])), (values, said)
        if reply["state"] == "ready":
            assert reply["explanation"], values
            assert len(reply["figures"]) == len(every[0][1]["figures"]), values
            assert not any('aria-label=""' in figure for figure in reply["figures"]), values


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue.names())
def test_a_try_compares_with_the_defaults_and_its_command_gives_its_time(
    name, tmp_path, monkeypatch, capsys
):
    values = dict(catalogue.find(name).tries[0].values)
    reply = frame.frame({"name": name, "values": values, "pinned": {}})
    assert (reply["state"], reply["notice"]) == ("ready", "")
    assert reply["comparison"]
    if reply["command"]:
        monkeypatch.chdir(tmp_path)
        Path(reply["file"]).write_text(reply["yaml"], encoding="utf-8")
        assert cli.main([*shlex.split(reply["command"])[1:], "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["seconds"] == reply["seconds"]


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue.names())
def test_idle_controls_change_nothing_so_one_stored_reply_serves_them_all(name):
    first = {tuple(idle): at for at, (_, idle) in reversed([*enumerate(replies.index(name))])}
    options, defaults = replies.options(name), catalogue.find(name).complete({})
    for idle, at in first.items():
        values = defaults | replies.settings(name)[at]
        turned = {
            c: next(o for o in options[c][::-1] if o != values[c]) for c in {*idle} & {*options}
        }
        if turned:
            request = {"name": name, "held": replies.load(name, 0)["held"], "live": True}
            live = json.loads(frame.frame_json(json.dumps(request | {"values": values | turned})))
            del live["values"]
            assert live == replies.load(name, at), turned


def test_the_examples_in_the_guide_work():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
    explorer = names["EXPLORER"]
    wide, narrow = (explorer.view(explorer.complete({"lanes": n})).seconds for n in (16, 4))
    assert narrow > 2 * wide
    assert "256 bytes of data" in svg.render(names["packet"])
