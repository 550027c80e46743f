import os
import subprocess
import sys
from zipfile import ZipFile

import pytest
from samples import ROOT

# As if no extra were installed.
WITHOUT_EXTRAS = """
import sys
extras = "accelerate bitsandbytes omegaconf onnx onnxscript openai peft sentencepiece"
extras += " openpyxl pypdfium2 spacy torch torchcrf trl"
sys.modules.update(dict.fromkeys(extras.split()))
import hf_disrpt
from hf_disrpt.cli.main import main
assert hf_disrpt.__file__.startswith(sys.argv[1]), hf_disrpt.__file__
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs code on the wheel, from a folder outside the clone."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (path,) = folder.glob("*.whl")
    assert path.stat().st_size < 100 * 2**20  # what PyPI takes
    with ZipFile(path) as wheel:
        assert sum(".dist-info/licenses/" in name for name in wheel.namelist()) == 3
        wheel.extractall(folder / "site")

    def run(code, **variables):
        command = [sys.executable, "-c", WITHOUT_EXTRAS + code, folder / "site"]
        environment = {**os.environ, "PYTHONPATH": str(folder / "site"), **variables}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run


def test_the_wheel_parses_offline_without_extras_or_torch(installed, tmp_path):
    code = """
sys.modules.update(transformers=None)
main(["parse", "--text", "We left because it rained.", "--format", "html"])
"""
    result = installed(code, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path))
    assert ">because</mark>" in result.stdout, result.stderr
    assert not any(tmp_path.iterdir())


def test_a_first_run_without_a_network_and_each_missing_extra_say_what_they_need(
    installed, tmp_path
):
    code = """
main(["parse", "--text", "a", "--model", "base"])
main(["parse", "--text", "a", "--model", "disrpt-conn"])
main(["export", "mini", "-o", "a"])
main(["train", "--from", "mini", "--data", ".", "-o", "a"])
import transformers
calls = ["to_spacy(None)", "pipeline", "EncoderForDiscourseParsing", "WeightedSFTTrainer"]
for code in [*(f"hf_disrpt.{call}" for call in calls), "import hf_disrpt.training.runs"]:
    try:
        exec(code)
    except ImportError as error:
        print(error, file=sys.stderr)
"""
    lines = installed(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path)).stderr.splitlines()
    assert "downloads FacebookAI/xlm-roberta-base" in lines[0]
    extras = [line.rpartition("pip install ")[2] for line in lines[1:] if "hf-disrpt[" in line]
    names = ["torch", "torch", "train", "spacy", "torch", "torch", "train", "train"]
    assert extras == [f'"hf-disrpt[{name}]"' for name in names]
