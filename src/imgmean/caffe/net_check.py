"""Finds what Caffe would abort on, or silently get wrong, in a net's data and mean."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from imgmean.caffe.findings import Finding, LayerCheck
from imgmean.caffe.layer_data import check_data
from imgmean.caffe.layer_transform import check_crop, check_fields, check_mean
from imgmean.core.errors import BadNetError
from imgmean.engine.pool import Pool
from imgmean.sources.nets.layers import data_layers, no_dataset_layer
from imgmean.sources.nets.prototxt import read_prototxt
from imgmean.storage.roots import ANYWHERE


@dataclass(frozen=True)
class NetCheck:
    layers: list[str]
    findings: list[Finding]
    notes: list[str]


def check_net(name: str, pool: Pool) -> NetCheck:
    path = ANYWHERE.resolve(name)
    net = read_prototxt(name, path, ANYWHERE)
    if not (layers := data_layers(net)):
        raise BadNetError(f"{name}: {no_dataset_layer(net)}")
    checks = [pool.call(partial(_check_layer, LayerCheck(name, path, layer))) for layer in layers]
    bases = sorted({base for check in checks for base in check.bases})
    if len(bases) > 1:
        checks[-1].find(
            f"the net's relative paths start from different folders: {', '.join(map(str, bases))}",
            "Caffe starts them all from its working directory: make them agree, or absolute.",
        )
    elif bases and bases != [Path.cwd()]:
        checks[-1].notes.append(f"Run Caffe from {bases[0]}: the net's paths start there.")
    findings = [finding for check in checks for finding in check.findings]
    return NetCheck(
        list(map(str, layers)), findings, [note for each in checks for note in each.notes]
    )


def _check_layer(check: LayerCheck) -> LayerCheck:
    for part in (check_fields, check_data, check_crop, check_mean):
        with check.finding_errors():
            part(check)
    return check
