from lossd.cli.main import main
from tests.support import ROOT


def test_the_command_prints_the_committed_spec(capsys):
    assert main(["openapi"]) == 0
    is_same = capsys.readouterr().out == (ROOT / "openapi/openapi.json").read_text()
    assert is_same, "run `make openapi`"
