"""The nets that a solver's prototxt holds inline, and the states in which Caffe runs them."""

from collections.abc import Iterator
from typing import NamedTuple

from imgmean.sources.nets.prototxt import Message

PHASES = {"TRAIN": "train", "0": "train", "TEST": "test", "1": "test"}


class State(NamedTuple):
    """Caffe's NetState, which decides the layers that a net has."""

    phase: str
    level: int
    stages: frozenset[str]


def inline_nets(solver: Message) -> Iterator[tuple[Message, list[State]]]:
    train_state, test_states = solver.part("train_state"), solver.parts("test_state")
    for net in solver.parts("train_net_param"):
        yield net, [_state("train", net, train_state)]
    # Caffe hands out the test states in order: to inline test nets, to test nets in files, and
    # then to a copy of the shared net for each test_iter that is left.
    test_nets = solver.parts("test_net_param")
    for index, net in enumerate(test_nets):
        yield net, [_state("test", net, [*test_states[index:], Message()][0])]
    taken = len(test_nets) + len(solver.texts("test_net"))
    for net in solver.parts("net_param"):
        states = [_state("train", net, train_state)]
        if not taken or len(solver.texts("test_iter")) > taken:
            states += [_state("test", net, each) for each in test_states[taken:] or [Message()]]
        yield net, states


def is_active(layer: Message, state: State) -> bool:
    if included := layer.parts("include"):
        return any(_meets(rule, state) for rule in included)
    return not any(_meets(rule, state) for rule in layer.parts("exclude"))


def _state(phase: str, net: Message, of_solver: Message) -> State:
    """Returns a net's state: the solver's level replaces the net's, and their stages combine."""
    own = net.part("state")
    level = (of_solver if "level" in of_solver else own).integer("level")
    return State(phase, level, frozenset(own.texts("stage") + of_solver.texts("stage")))


def _meets(rule: Message, state: State) -> bool:
    return (
        PHASES.get(rule.text("phase"), state.phase) == state.phase
        and ("min_level" not in rule or state.level >= rule.integer("min_level"))
        and ("max_level" not in rule or state.level <= rule.integer("max_level"))
        and state.stages.issuperset(rule.texts("stage"))
        and state.stages.isdisjoint(rule.texts("not_stage"))
    )
