"""A net's data layers."""

from dataclasses import dataclass, replace

from imgmean.core.errors import BadNetError, UndeclaredError, printable
from imgmean.core.options import Options
from imgmean.sources.nets.prototxt import Message
from imgmean.sources.nets.solver import PHASES, inline_nets, is_active

_SETTINGS = {
    "Data": "data_param",
    "AnnotatedData": "data_param",
    "ImageData": "image_data_param",
    "HDF5Data": "hdf5_data_param",
    "WindowData": "window_data_param",
    "MemoryData": "memory_data_param",
}
# V1 nets spell "ImageData" as IMAGE_DATA.
_TYPES = {name.upper(): name for name in _SETTINGS}
_ONCE_AMONG_THE_SETTINGS = ("mean_file", "scale", "crop_size", "mirror")


@dataclass(frozen=True)
class DataLayer:
    name: str
    type: str
    tops: list[str]
    phases: set[str]
    needs_stage: bool
    settings: Message
    transform: Message
    has_transform: bool  # true even for an empty transform_param

    def __str__(self) -> str:
        phase = f" ({min(self.phases).upper()})" if len(self.phases) == 1 else ""
        return f'layer "{self.name}"{phase}'


def data_layers(prototxt: Message) -> list[DataLayer]:
    """Returns the data layers of a net, or of the nets that a solver has inline."""
    # Only layers at the top level count: a fork's layer may hold a whole net.
    layers = [found for layer in _all_layers(prototxt) if (found := _data_layer(layer))]
    for net, states in inline_nets(prototxt):
        for layer in _all_layers(net):
            phases = {state.phase for state in states if is_active(layer, state)}
            if phases and (found := _data_layer(layer)):
                layers.append(replace(found, phases=phases, needs_stage=False))
    return layers


def _data_layer(layer: Message) -> DataLayer | None:
    if not (kind := _TYPES.get(layer.text("type").replace("_", "").upper())):
        return None
    settings, rules = layer.part(_SETTINGS[kind]), layer.parts("include")
    old = {field: settings[field] for field in _ONCE_AMONG_THE_SETTINGS if field in settings}
    return DataLayer(
        name=printable(layer.text("name")),
        type=kind,
        tops=layer.texts("top"),
        phases=_phases(layer),
        needs_stage=bool(rules) and all("stage" in rule for rule in rules),
        settings=settings,
        transform=Message(layer.part("transform_param") | old),
        has_transform="transform_param" in layer,
    )


def choose_layer(name: str, net: Message, options: Options) -> DataLayer:
    layers = data_layers(net)
    if not layers:
        raise BadNetError(f"{name}: {no_dataset_layer(net)}")
    named = [layer for layer in layers if options.layer in (None, layer.name)]
    in_phase = [layer for layer in named if options.phase in layer.phases]
    # Only a solver turns stages on. Without one, Caffe uses the layers that name no stage.
    in_phase = [layer for layer in in_phase if not layer.needs_stage] or in_phase
    images = [layer for layer in in_phase if layer.tops[:1] == ["data"]]
    for candidates in (in_phase, images, named if options.layer else []):
        if len(candidates) == 1:
            return candidates[0]
    wanted = f"data layers named {options.layer!r}" if options.layer else "data layers"
    raise UndeclaredError(
        f"{name}: it has {len(in_phase)} {wanted} in the {options.phase} phase.\n"
        f"Pass `phase` or `layer` to choose among: {', '.join(map(str, layers))}."
    )


def no_dataset_layer(net: Message) -> str:
    types = {layer.text("type") for layer in _all_layers(net) if not layer.texts("bottom")} - {""}
    inputs = f" Its inputs are of type {printable(', '.join(sorted(types)))}." if types else ""
    return (
        f"the net has no dataset layer.{inputs}\n"
        "Name the training net, not the solver or the deploy one, or else the dataset itself."
    )


def _all_layers(net: Message) -> list[Message]:
    return net.parts("layer") + net.parts("layers")


def _phases(layer: Message) -> set[str]:
    def phase(rule: Message) -> str | None:
        return PHASES.get(rule.text("phase"))

    both = set(PHASES.values())
    if included := layer.parts("include"):
        return {each for each in both if any(phase(rule) in (None, each) for rule in included)}
    return both - {phase(rule) for rule in layer.parts("exclude") if len(rule) == 1}
