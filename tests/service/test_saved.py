import json
import re
import subprocess
import sys

from lossd.service.saved import blank_report, saved_report


def test_a_name_cannot_end_the_script_that_holds_it():
    name = "</script><!--contents-->"
    html = saved_report({"models": {name: {"cost": float("inf")}}}, ["private/\udcff.csv"])
    contents = json.loads(re.search(r'application/json">(.*?)</script>', html)[1])
    assert contents["answer"] == {"models": {name: {"cost": "Infinity"}}}
    assert contents["source"] == "\udcff.csv"
    assert html.encode().count(b"</script") == blank_report().count("</script") == 3


def test_saving_loads_no_web_framework():
    code = (
        "import sys; from lossd.service.saved import blank_report; blank_report();"
        "print(sorted({'fastapi', 'starlette', 'uvicorn', 'plotly'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
