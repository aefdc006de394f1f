import csv
import re

import numpy as np
import pytest
from support import ROOT, SHARED, UBIQUITIN, needs

import foldline
from foldline.encoders.lazy import LazyEncoder
from foldline.io.read.predictions import read_predictions
from foldline.methods.esm import Head
from foldline.methods.fused import Fusion

FIXTURES = ROOT / "tests" / "data"
OLD_HEAD, OLD_FUSION = (FIXTURES / f"version1-{name}.flmodel" for name in ("head", "fusion"))


def test_version_1_models_predict_as_they_did(monkeypatch):
    """0.2.0 wrote the expected file, and the features: encoders round a little differently."""
    features = np.load(FIXTURES / "version1-features.npy").astype(np.float32)
    monkeypatch.setattr(LazyEncoder, "__call__", lambda *_: iter([features]))
    made = (
        foldline.predict(UBIQUITIN, method="esm", weights=OLD_HEAD),
        foldline.predict(UBIQUITIN, library="starter", weights=[OLD_HEAD, OLD_FUSION]),
    )
    earlier = list(read_predictions(FIXTURES / "version1-predictions.jsonl"))
    assert np.abs(earlier[0].p8 - earlier[1].p8).mean() > 0.004
    for now, then in zip(made, earlier, strict=True):
        assert foldline.q8(then.ss8, now.ss8) > 0.95
        for name in ("p8", "disorder"):
            assert np.abs(getattr(now, name) - getattr(then, name)).mean() < 0.0002
        assert now.estimated_q3 == pytest.approx(then.estimated_q3, abs=0.5)


@pytest.mark.parametrize("weights", [OLD_HEAD, OLD_FUSION])
def test_version_1_models_work_beside_shipped_ones(weights):
    made = foldline.predict(UBIQUITIN, model="tiny", library="starter", weights=weights)
    assert made.templates
    assert made.ss3[24:31] == "HHHHHHH"
    assert (made.rsa is None) == (weights == OLD_HEAD)


def test_a_calibration_serves_only_the_head_that_it_was_fitted_with():
    own, shipped = Head(OLD_HEAD), Head.shipped("tiny")
    assert Fusion(own).calibration == own.calibration
    assert Fusion(shipped).calibration != shipped.calibration


@pytest.fixture(scope="module")
def pdb(tmp_path_factory):
    path = tmp_path_factory.mktemp("pdb") / "library"
    return foldline.build_library([SHARED / "data/library.tsv.gz"], path).path


@needs(SHARED)
def test_accuracy_and_calibration_on_real_proteins(pdb):
    casp13 = SHARED / "data/test/nnessy_casp13.tsv.gz"
    default, templates = (
        foldline.evaluate(casp13, library=pdb, before="2018-07-01", **options).summary()
        for options in ({}, {"method": "templates"})
    )
    assert default["q3"] > 86.5
    assert default["q8"] > 75.5
    assert default["calibration_error"] < 0.03
    assert templates["q3"] > 63.2
    assert templates["q8"] > 47.9


@needs(SHARED)
def test_the_smallest_model_on_every_kind_of_label():
    def summary(name):
        return foldline.evaluate(
            SHARED / f"data/{name}.tsv.gz", model="tiny", method="esm"
        ).summary()

    geometry = summary("geometry/valid")
    assert geometry["pooled_q3"] > 77
    assert geometry["calibration_error"] < 0.03
    assert geometry["rsa_pearson"] > 0.65
    assert geometry["phi_angle_error"] < 24
    assert geometry["psi_angle_error"] < 42
    assert summary("natural/nmr_test")["disorder_spearman"] > 0.6


@needs(SHARED)
def test_textbook_proteins_by_the_default_method(pdb):
    with (SHARED / "inputs/textbook.tsv").open() as file:
        sequences = {row["id"]: row["sequence"] for row in csv.DictReader(file, delimiter="\t")}
    made = {p.id: p for p in foldline.Predictor(library=pdb).predict_many(sequences)}

    def helix(name, first, last):
        return made[name].ss3[first - 1 : last].count("H") / (last - first + 1)

    for name, first, last in (("tnf", 36, 52), ("bcl2", 216, 233), ("neuraminidase", 7, 27)):
        assert helix(name, first, last) > 0.85
        assert made[name].disorder[first - 1 : last].mean() < 0.3
        assert made[name].topology[first - 1 : last].count("H") > 0.7 * (last - first)
    assert re.match("S{20,24}[io]", made["ompf"].topology)
    assert len(re.findall("B+", made["ompf"].topology)) == 16
    assert helix("eaaak5", 3, 25) > 0.9
    assert helix("baldwin", 1, 26) > 0.5
    assert re.fullmatch("C*H{30,}C*", made["antifreeze"].ss3)
    assert "H" not in made["ubiquitin_4p"].ss8[24:29]
    p53, tau = made["p53"], made["tau"]
    assert p53.disorder[16:56].mean() > 0.5 > p53.disorder[323:355].mean()
    assert p53.disorder[93:291].mean() < 0.2
    assert tau.disorder.mean() > 0.7
    assert not [m for m in tau.templates if m.start < 240 and m.end > 150 and m.identity < 60]
