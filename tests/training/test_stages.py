import numpy as np
import pytest

from nre.training.stages import Stages


@pytest.mark.parametrize("kept", [0, 5, 40, -1])
def test_a_truncated_checkpoint_redoes_its_stage(kept, tmp_path):
    runs = []

    def work(rng):
        runs.append(1)
        yield 1.0
        return {"draws": rng.random(5)}

    stages = Stages("inputs", 0, tmp_path, progress=False)
    first = stages.run("stage", work)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    for _ in range(2):
        np.testing.assert_array_equal(stages.run("stage", work)["draws"], first["draws"])
    assert len(runs) == 2
