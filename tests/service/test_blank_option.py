"""The option `blank` in jobs and previews."""

import numpy as np


def test_a_half_written_array_needs_blank(service, folder):
    np.lib.format.open_memmap(path := folder / "a.npy", "w+", "u1", (100, 3, 8, 8))[:50] = 200
    asked = service.post("/v1/jobs?wait=60", json={"source": str(path)}).json()
    assert asked["error"]["code"] == "undeclared"
    request = {"source": str(path), "blank": "skip"}
    report = service.post("/v1/jobs?wait=60", json=request).json()["result"]
    assert report["channel_mean"] == [200] * 3
    assert "left out 50 of its 100 images" in report["notes"][0]
    assert service.get("/v1/preview", params=request).json()["records"] == 50
