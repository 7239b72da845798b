"""One layer of DeepSeek-V3's experts on eight GPUs."""

import labkit
from labkit.explorers.catalogue._jobs import NIC_RATES, servers
from labkit.explorers.declaration import Choice, Explorer, Slider, Try, Values, View
from labkit.plots.jobs import loads, shares
from labkit.simulation.experts import ExpertLayer
from labkit.units import format_size, format_time

_GPUS, _USUAL_NIC = 8, "400G"
_WAYS = {"direct": "Direct, by NCCL", "forward": "Forwarded", "low-latency": "Low latency"}


def layer(values: Values) -> ExpertLayer:
    nic = values["nic"] if values["servers"] > 1 else _USUAL_NIC
    machine = servers(values["servers"], _GPUS // values["servers"], nic)
    figures = {name: values[name] for name in ("dispatch", "tokens", "skew")}
    return labkit.expert_layer(machine, "deepseek-v3", precision="fp8", **figures)


def view(values: Values) -> View:
    found = layer(values)
    far = format_size(found.far_bytes) if found.far_bytes else "nothing"
    return View(
        panels=(
            shares("Where the layer's time goes", {_WAYS[values["dispatch"]]: found.breakdown()}),
            loads("Copies that each GPU receives, against its fair share", found.loads),
        ),
        seconds=found.seconds,
        explanation=found.explain(),
        headline=f"{format_time(found.seconds)} a layer; a GPU dispatches {far} by its NIC",
        yaml=found.machine.to_yaml(),
        idle=("nic",) * (values["servers"] == 1),
    )


EXPLORER = Explorer(
    name="experts",
    title="What does it cost to take tokens to their experts?",
    controls=(
        Choice("dispatch", "Dispatch", _WAYS, "direct"),
        Slider(
            "servers", "The eight GPUs are in", {1: "1 server", 2: "2 servers", 4: "4 servers"}, 2
        ),
        Slider("nic", "NIC", NIC_RATES, _USUAL_NIC, "Each GPU has one."),
        Slider("tokens", "Tokens on a GPU", {n: f"{n:,}" for n in (4, 32, 256, 4096)}, 4096),
        Slider("skew", "Skew", (0, 1, 2), 0, "How unevenly the tokens choose their experts."),
    ),
    view=view,
    stored=lambda _: True,
    tries=(
        Try("Forward through the server", {"dispatch": "forward"}),
        Try("One NVLink domain", {"servers": 1}),
        Try("Favourite experts", {"dispatch": "forward", "skew": 2}),
        Try("Four tokens, low latency", {"dispatch": "low-latency", "tokens": 4}),
    ),
)
