import math
import shutil

from tests.support import ROOT, assert_close
from tests.system.tools import run


def test_a_generated_client_compiles_and_scores_a_batch(server, tmp_path):
    project = shutil.copytree(ROOT / "tests/system/typescript", tmp_path / "client")
    shutil.copy(ROOT / "openapi/openapi.json", project)
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=project)
    run("npm", "run", "build", cwd=project)
    script = f"import {{score}} from './score.ts'; console.log(await score('{server.url}'))"
    cost = run("node", "--input-type=module", "--eval", script, cwd=project)
    assert_close(float(cost), math.log(2))
